/* The kernel checks the path as it opens it. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opens `name`, relative to the real path `root`, for reading. -1 if it leads outside. */
int open_beneath(const char *root, const char *name);

int open_beneath(const char *root, const char *name)
{
    struct open_how how = {.flags = O_RDONLY, .resolve = RESOLVE_BENEATH};
    int directory = open(root, O_PATH | O_DIRECTORY);
    if (directory < 0)
        return -1;
    int fd = (int)syscall(SYS_openat2, directory, name, &how, sizeof how);
    close(directory);
    return fd;
}
