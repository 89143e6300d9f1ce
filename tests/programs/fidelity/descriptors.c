/* An open that fails for want of a descriptor has no effect. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fidelity.h"

enum { ROUNDS = 150, STANDARD_DESCRIPTORS = 3 };

static long size_of(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 ? status.st_size : -1;
}

static void leave_free(rlim_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = STANDARD_DESCRIPTORS + count;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void show_open(const char *label, const char *name, int flags)
{
    const char *result = open(name, flags, 0644) < 0 ? strerrorname_np(errno) : "opened";
    printf("%s: %s, size %ld\n", label, result, size_of(name));
}

/* All the threads are after the one descriptor that is free. */
static long count_effects_of_failures(const char *name)
{
    long effects = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        long size = size_of(name);
        int fd = open(name, O_WRONLY | (size < 0 ? O_CREAT | O_EXCL : O_TRUNC), 0644);
        effects += fd < 0 && size_of(name) != size;
        if (fd < 0)
            continue;
        effects += size_of(name) != 0 || write(fd, "text", 4) != 4;
        close(fd);
        if (size >= 0)
            unlink(name);
    }
    return effects;
}

void try_descriptor_limits(void)
{
    write_file("kept", "precious");
    mkfifo("fifo", 0600);
    leave_free(0);
    show_open("truncate", "kept", O_WRONLY | O_TRUNC);
    show_open("truncate to append", "kept", O_WRONLY | O_TRUNC | O_APPEND);
    show_open("truncate to read", "kept", O_RDONLY | O_TRUNC);
    show_open("create", "new", O_WRONLY | O_CREAT);
    show_open("create exclusively", "new", O_WRONLY | O_CREAT | O_EXCL);
    show_open("wait for a writer", "fifo", O_RDONLY);
    leave_free(1);
    printf("effects of failed opens: %ld\n", sum_over_threads(count_effects_of_failures));
    leave_free(64);
}
