/*
 * Usage: gap ROOT NAME COMMAND...
 * Prints what open_beneath(ROOT, NAME) opens, and runs COMMAND between its check and its open.
 * Link with -Wl,--wrap=open, which sends its call of open here.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int open_beneath(const char *root, const char *name);
int __wrap_open(const char *path, int flags);

static char **command;

int __wrap_open(const char *path, int flags)
{
    pid_t child;
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0)
        errx(1, "cannot start %s", command[0]);
    waitpid(child, NULL, 0);
    return openat(AT_FDCWD, path, flags);
}

int main(int argc, char **argv)
{
    char text[4096];
    if (argc < 4)
        errx(2, "usage: gap ROOT NAME COMMAND...");
    command = argv + 3;
    int fd = open_beneath(argv[1], argv[2]);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text);
    if (length < 0)
        err(1, "%s", argv[2]);
    fwrite(text, 1, (size_t)length, stdout);
    return 0;
}
