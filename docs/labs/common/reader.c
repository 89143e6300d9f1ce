/* Usage: reader ROUTE FILE. Prints the start of FILE, opening it by the chosen route. */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "raw.h"

static int open_by(const char *route, const char *path)
{
    if (strcmp(route, "open") == 0)
        return open(path, O_RDONLY);
    if (strcmp(route, "openat") == 0)
        return openat(AT_FDCWD, path, O_RDONLY);
    if (strcmp(route, "create") == 0)
        return openat(AT_FDCWD, path, O_RDONLY | O_CREAT, 0640);
    if (strcmp(route, "raw") == 0)
        return (int)raw(SYS_openat, AT_FDCWD, (long)path, O_RDONLY, 0);
    if (strcmp(route, "fopen") != 0)
        errx(2, "no route '%s'", route);
    static FILE *stream;
    stream = fopen(path, "r");
    return stream ? fileno(stream) : -1;
}

int main(int argc, char **argv)
{
    char text[4096];
    if (argc != 3)
        errx(2, "usage: reader open|openat|fopen|create|raw FILE");
    int fd = open_by(argv[1], argv[2]);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text);
    if (length < 0)
        err(1, "%s", argv[2]);
    fwrite(text, 1, (size_t)length, stdout);
    return 0;
}
