/* Keeps open beneath $LAB_ROOT. A teaching guard: it protects nothing. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Sets errno when it returns true. The root is a real path, with no slash at its end. */
static bool refuse(const char *path)
{
    const char *root = getenv("LAB_ROOT");
    if (root && strncmp(path, root, strlen(root)) == 0)
        return false;
    errno = EACCES;
    return true;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (refuse(path))
        return -1;
    int (*real_open)(const char *, int, ...) = dlsym(RTLD_NEXT, "open");
    return real_open(path, flags, mode);
}
