/* Checks a path and then opens it. A teaching guard: it protects nothing. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opens `name`, relative to the real path `root`, for reading. -1 if it leads outside. */
int open_beneath(const char *root, const char *name);

int open_beneath(const char *root, const char *name)
{
    char path[PATH_MAX], real[PATH_MAX];
    size_t length = strlen(root);
    if (snprintf(path, sizeof path, "%s/%s", root, name) >= PATH_MAX || !realpath(path, real))
        return -1;
    if (strncmp(real, root, length) != 0 || real[length] != '/') {
        errno = EACCES;
        return -1;
    }
    return open(real, O_RDONLY);
}
