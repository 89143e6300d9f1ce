/* Usage: writer ROUTE FILE. Overwrites, empties or creates FILE by the chosen route. */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "raw.h"

static long raw_openat(const char *path, int flags)
{
    return raw(SYS_openat, AT_FDCWD, (long)path, flags, 0644);
}

static long open_by(const char *route, const char *path)
{
    struct open_how how = {.flags = O_WRONLY};
    if (strcmp(route, "libc") == 0)
        return open(path, O_WRONLY);
    if (strcmp(route, "openat") == 0)
        return raw_openat(path, O_WRONLY);
    if (strcmp(route, "read-write") == 0)
        return raw_openat(path, O_RDWR);
    if (strcmp(route, "openat2") == 0)
        return raw(SYS_openat2, AT_FDCWD, (long)path, (long)&how, sizeof how);
#ifdef SYS_open /* aarch64 has neither */
    if (strcmp(route, "open") == 0)
        return raw(SYS_open, (long)path, O_WRONLY, 0, 0);
    if (strcmp(route, "open-read-write") == 0)
        return raw(SYS_open, (long)path, O_RDWR, 0, 0);
    if (strcmp(route, "creat") == 0)
        return raw(SYS_creat, (long)path, 0644, 0, 0);
#endif
    errx(2, "no route '%s'", route);
}

static long change_by(const char *route, const char *path)
{
    static const char text[] = "overwritten\n";
    if (strcmp(route, "truncate") == 0)
        return raw(SYS_truncate, (long)path, 0, 0, 0);
    if (strcmp(route, "read-truncate") == 0)
        return raw_openat(path, O_RDONLY | O_TRUNC);
    if (strcmp(route, "create") == 0)
        return raw_openat(path, O_RDONLY | O_CREAT);
#ifdef SYS_open
    if (strcmp(route, "open-read-truncate") == 0)
        return raw(SYS_open, (long)path, O_RDONLY | O_TRUNC, 0, 0);
    if (strcmp(route, "open-create") == 0)
        return raw(SYS_open, (long)path, O_RDONLY | O_CREAT, 0644, 0);
#endif
    if (strcmp(route, "socket") == 0) /* for lab 8 */
        return mknod(path, S_IFSOCK | 0644, 0);
    long fd = open_by(route, path);
    return fd < 0 ? -1 : write((int)fd, text, strlen(text));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: writer ROUTE FILE; the routes are in writer.c");
    if (change_by(argv[1], argv[2]) < 0)
        err(1, "%s", argv[2]);
    return 0;
}
