/* What belongs to an open file ends with its close. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "fidelity.h"

enum { ROUNDS = 200 };

static int lock_by_flock(int fd, short type)
{
    return flock(fd, type == F_UNLCK ? LOCK_UN : LOCK_NB | (type == F_RDLCK ? LOCK_SH : LOCK_EX));
}

static int lock_by_fcntl(int fd, short type)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type});
}

static long count_lingering(const char *name, int (*lock)(int fd, short type))
{
    long lingering = 0;
    write_file(name, "");
    int rival = open(name, O_RDWR);
    for (int round = 0; round < ROUNDS; round++) {
        int fd = open(name, round % 2 ? O_RDONLY : O_RDWR);
        lingering += lock(fd, F_RDLCK) < 0;
        close(fd);
        lingering += lock(rival, F_WRLCK) < 0;
        lock(rival, F_UNLCK);
    }
    close(rival);
    return lingering;
}

static long count_flocks(const char *name)
{
    return count_lingering(name, lock_by_flock);
}

static long count_range_locks(const char *name)
{
    return count_lingering(name, lock_by_fcntl);
}

/* The file is no program, but the kernel finds that out only once it has no writer. */
static long count_busy_programs(const char *name)
{
    long busy = 0;
    for (int round = 0; round < ROUNDS / 4; round++) {
        write_file(name, "text");
        execl(name, name, (char *)NULL);
        busy += errno != ENOEXEC;
    }
    return busy;
}

static long count_late_events(const char *name)
{
    struct inotify_event event;
    long late = 0;
    int watcher = inotify_init1(IN_NONBLOCK);
    inotify_add_watch(watcher, name, IN_CLOSE_WRITE);
    for (int round = 0; round < ROUNDS; round++) {
        write_file(name, "text");
        late += read(watcher, &event, sizeof event) < 0;
    }
    close(watcher);
    return late;
}

void try_locks(void)
{
    printf("flocks that outlived their close: %ld\n", sum_over_threads(count_flocks));
    printf("range locks that did: %ld\n", sum_over_threads(count_range_locks));
    printf("programs still busy: %ld\n", sum_over_threads(count_busy_programs));
    printf("late close events: %ld\n", sum_over_threads(count_late_events));
}
