/*
 * A preload that guards open() badly, so that tests can see the probe find a known fault.
 * It allows what begins with $WEAK_PREFIX, and resolves the path first if $WEAK_RESOLVE is set.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int open(const char *path, int flags, ...)
{
    char real[PATH_MAX];
    const char *prefix = getenv("WEAK_PREFIX");
    const char *judged = getenv("WEAK_RESOLVE") && realpath(path, real) ? real : path;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (prefix && judged[0] == '/' && strncmp(judged, prefix, strlen(prefix)) != 0) {
        errno = EACCES;
        return -1;
    }
    return openat(AT_FDCWD, path, flags, mode);
}
