#include "audit/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "load/launch.h"
#include "util/liveness.h"
#include "util/thread.h"

/* How long a call waits for progress before the log counts as stalled, and how long the end does.
 */
enum { PATIENCE_MS = 250, LAST_PATIENCE_MS = 1000, READER_POLL_US = 10000 };

/* How long a look at the disk's free space holds. */
enum { ROOM_TRUSTED_MS = 100 };

struct spool {
    int fd;
    bool is_stream; /* a pipe or device, which is written without blocking */
    bool torn;      /* the file ends part way through a line; only the writer uses this */
    char *queue;
    _Atomic int64_t has_room_until;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t idle;
    size_t head, tail; /* of what waits in `queue` */
    uint64_t stored;   /* bytes, since the start */
    int patience_ms;   /* 0 from a stall until the next progress */
    int error;         /* of the last write */
    uint64_t writes;   /* that have ended */
    bool writing;
    bool has_writer, writer_is_wanted;
    pthread_cond_t wanted;
};

/* A run that was killed in mid-record must not take this run's first line with it. */
static bool ends_in_mid_line(const char *path, off_t size)
{
    char last = '\n';
    SCOPED int fd = size > 0 ? sys_open(AT_FDCWD, path, O_RDONLY, 0) : -1;
    if (fd < 0 || pread(fd, &last, 1, size - 1) != 1 || last == '\n')
        return false;
    usleep(20000); /* or another run's write is still under way */
    struct stat later;
    return fstat(fd, &later) == 0 && later.st_size == size;
}

static int open_for_appending(const char *path)
{
    int flags = O_APPEND | O_NONBLOCK | O_NOCTTY;
    int fd = sys_open(AT_FDCWD, path, O_WRONLY | flags, 0);
    if (fd != -ENXIO)
        return fd;
    /* A FIFO opens only while it has a reader, so be one for a moment. The real one may follow. */
    SCOPED int reader = sys_open(AT_FDCWD, path, O_RDONLY | flags, 0);
    return reader < 0 ? reader : sys_open(AT_FDCWD, path, O_WRONLY | flags, 0);
}

struct spool *spool_open(const char *path, const char *run, struct arena *arena)
{
    struct stat status;
    int fd = open_for_appending(path);
    int error = fd < 0 ? fd : sys_stat(fd, "", &status, AT_EMPTY_PATH);
    if (error) {
        print_failure("cannot open the log", path, -error);
        return NULL;
    }
    struct spool *spool = arena_take(arena, sizeof *spool);
    *spool = (struct spool){.fd = fd,
                            .is_stream = !S_ISREG(status.st_mode),
                            .queue = arena_take(arena, SPOOL_BYTES),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .idle = PTHREAD_COND_INITIALIZER,
                            .wanted = PTHREAD_COND_INITIALIZER,
                            .patience_ms = PATIENCE_MS};
    if (!spool->is_stream) {
        spool->torn = ends_in_mid_line(path, status.st_size);
        mark_live(fd, run);
    }
    return spool;
}

bool spool_add(struct spool *spool, const struct text *line)
{
    pthread_mutex_lock(&spool->lock);
    bool fits = line->length <= SPOOL_BYTES - spool->tail;
    if (fits) {
        memcpy(spool->queue + spool->tail, line->data, line->length);
        spool->tail += line->length;
    }
    pthread_mutex_unlock(&spool->lock);
    return fits;
}

/* Takes half a record back if nobody has written since, so that the log stays whole. */
static bool take_back(int fd, size_t length)
{
    off_t end = lseek(fd, 0, SEEK_CUR);
    return end == lseek(fd, 0, SEEK_END) && ftruncate(fd, end - (off_t)length) == 0;
}

void spool_cut_torn_line(struct spool *spool, off_t file_size, size_t length)
{
    if (spool->torn && length && lseek(spool->fd, file_size, SEEK_SET) == file_size)
        spool->torn = !take_back(spool->fd, length);
}

/* These two count the bytes that are done with in *done, and return 0 or a negative errno. */
static int append_to_file(struct spool *spool, const char *lines, size_t length, size_t *done)
{
    if (spool->torn && write(spool->fd, "\n", 1) != 1)
        return -errno;
    spool->torn = false;
    ssize_t written = TEMP_FAILURE_RETRY(write(spool->fd, lines, length));
    if (written < 0)
        return -errno;
    const char *last_end = memrchr(lines, '\n', (size_t)written);
    *done = last_end ? (size_t)(last_end + 1 - lines) : 0;
    spool->torn = *done < (size_t)written && !take_back(spool->fd, (size_t)written - *done);
    return *done == length ? 0 : -ENOSPC;
}

static int send_to_stream(int fd, const char *lines, size_t length, size_t *done, int patience_ms)
{
    int64_t deadline = milliseconds_now() + patience_ms;
    while (*done < length) {
        /* Looking first spares a SIGPIPE. */
        struct pollfd room = {fd, POLLOUT, 0};
        int64_t left = deadline - milliseconds_now();
        poll(&room, 1, left > 0 ? (int)left : 0);
        long written = room.revents & POLLERR
                           ? -EPIPE
                           : sys_call(SYS_write, fd, lines + *done, length - *done);
        if (written > 0) {
            *done += (size_t)written;
            deadline = milliseconds_now() + patience_ms;
        } else if (left <= 0 || (written != -EAGAIN && written != -EPIPE && written != -EINTR)) {
            return written ? (int)written : -EIO;
        } else if (written == -EPIPE) {
            usleep(READER_POLL_US);
        }
    }
    return 0;
}

/* Called with the lock, which it gives up for the write. */
static void write_waiting_lines(struct spool *spool)
{
    const char *lines = spool->queue + spool->head;
    size_t length = spool->tail - spool->head, done = 0;
    int patience_ms = spool->patience_ms;
    spool->writing = true;
    pthread_mutex_unlock(&spool->lock);
    int error = spool->is_stream ? send_to_stream(spool->fd, lines, length, &done, patience_ms)
                                 : append_to_file(spool, lines, length, &done);
    pthread_mutex_lock(&spool->lock);
    spool->writing = false;
    spool->writes++;
    spool->error = error;
    spool->patience_ms = error && spool->is_stream ? 0 : PATIENCE_MS;
    spool->stored += done;
    spool->head += done;
    size_t waiting = spool->tail - spool->head;
    if (spool->head >= waiting) {
        memmove(spool->queue, spool->queue + spool->head, waiting);
        spool->head = 0;
        spool->tail = waiting;
    }
    pthread_cond_broadcast(&spool->idle);
}

static void await_writer(struct spool *spool)
{
    struct timespec deadline = deadline_in(spool->patience_ms);
    if (!wait_until(&spool->idle, &spool->lock, &deadline) && (spool->writing || spool->has_writer))
        spool->patience_ms = 0;
}

static void wake_writer(struct spool *spool)
{
    spool->writer_is_wanted = true;
    pthread_cond_signal(&spool->wanted);
}

/* Until one write has been tried with all that waits now. */
static void flush_by_writer(struct spool *spool, uint64_t goal)
{
    uint64_t last_write = spool->writes + spool->writing + 1;
    wake_writer(spool);
    while (spool->stored < goal && spool->writes < last_write && spool->patience_ms > 0)
        await_writer(spool);
}

static void flush_by_caller(struct spool *spool, uint64_t goal)
{
    while (spool->writing && spool->stored < goal && spool->patience_ms > 0)
        await_writer(spool);
    if (!spool->writing && spool->stored < goal)
        write_waiting_lines(spool);
}

static int flush_locked(struct spool *spool)
{
    uint64_t goal = spool->stored + spool->tail - spool->head;
    if (spool->stored < goal)
        (spool->has_writer ? flush_by_writer : flush_by_caller)(spool, goal);
    if (spool->stored >= goal)
        return 0;
    return spool->error ? spool->error : -EAGAIN;
}

int spool_flush(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    int error = flush_locked(spool);
    pthread_mutex_unlock(&spool->lock);
    return error;
}

static bool disk_has_room(int fd)
{
    struct statvfs disk;
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY &&
           fstatvfs(fd, &disk) == 0 && disk.f_bavail * disk.f_frsize >= AMPLE_BYTES;
}

static void *write_in_background(void *context)
{
    struct spool *spool = context;
    pthread_mutex_lock(&spool->lock);
    for (;;) {
        pthread_mutex_unlock(&spool->lock);
        spool->has_room_until = disk_has_room(spool->fd) ? milliseconds_now() + ROOM_TRUSTED_MS : 0;
        pthread_mutex_lock(&spool->lock);
        while (!spool->writer_is_wanted)
            pthread_cond_wait(&spool->wanted, &spool->lock);
        spool->writer_is_wanted = false;
        if (spool->tail > spool->head && !spool->writing)
            write_waiting_lines(spool);
    }
    return NULL;
}

void spool_start_writer(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->has_writer = !spool->is_stream && start_thread(write_in_background, spool);
    pthread_mutex_unlock(&spool->lock);
}

bool spool_has_ample_room(struct spool *spool)
{
    if (milliseconds_now() < spool->has_room_until)
        return true;
    pthread_mutex_lock(&spool->lock);
    wake_writer(spool);
    pthread_mutex_unlock(&spool->lock);
    return false;
}

size_t spool_finish(struct spool *spool)
{
    size_t lines = 0;
    pthread_mutex_lock(&spool->lock);
    spool->patience_ms = LAST_PATIENCE_MS;
    flush_locked(spool);
    for (size_t i = spool->head; i < spool->tail; i++)
        lines += spool->queue[i] == '\n';
    pthread_mutex_unlock(&spool->lock);
    return lines;
}
