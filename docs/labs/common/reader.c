/*
 * Usage: reader ROUTE FILE [MORE]. Prints the start of FILE, opening it by the chosen route.
 *   open, touch    open, and open with O_CREAT
 *   openat         MORE is a directory to start from
 *   create         openat with O_CREAT; MORE is the mode, in octal
 *   fopen          MORE is the mode; with any but "r", it writes a line instead
 *   raw            a system call
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "raw.h"

static int open_stream(const char *path, const char *mode)
{
    static FILE *stream;
    stream = fopen(path, mode);
    if (!stream || strcmp(mode, "r") == 0)
        return stream ? fileno(stream) : -1;
    if (fputs("added\n", stream) == EOF || fclose(stream) != 0)
        return -1;
    exit(0);
}

static int open_by(const char *route, const char *path, const char *more)
{
    if (strcmp(route, "open") == 0)
        return open(path, O_RDONLY);
    if (strcmp(route, "touch") == 0)
        return open(path, O_RDONLY | O_CREAT, 0640);
    if (strcmp(route, "openat") == 0)
        return openat(more ? open(more, O_PATH) : AT_FDCWD, path, O_RDONLY);
    if (strcmp(route, "create") == 0)
        return openat(AT_FDCWD, path, O_RDONLY | O_CREAT, more ? strtol(more, NULL, 8) : 0640);
    if (strcmp(route, "fopen") == 0)
        return open_stream(path, more ? more : "r");
    if (strcmp(route, "raw") == 0)
        return (int)raw(SYS_openat, AT_FDCWD, (long)path, O_RDONLY, 0);
    errx(2, "no route '%s'", route);
}

int main(int argc, char **argv)
{
    char text[4096];
    if (argc != 3 && argc != 4)
        errx(2, "usage: reader open|touch|openat|create|fopen|raw FILE [MORE]");
    int fd = open_by(argv[1], argv[2], argv[3]);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text);
    if (length < 0)
        err(1, "%s", argv[2]);
    fwrite(text, 1, (size_t)length, stdout);
    return 0;
}
