#include "util/stderr_queue.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/thread.h"

enum { QUEUE_BYTES = 128 * 1024, HELD_BYTES = 32 * 1024, NOTE_BYTES = 64, PATIENCE_MS = 100 };

/* Static, since a process has one stderr and any of its code may print. All zero is unlocked. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    _Atomic pid_t owner; /* while it is open; a forked child has a copy with no writer */
    _Atomic bool holding;
    bool writing, stalled;
    size_t length, dropped, held_length, not_held;
    char text[QUEUE_BYTES], held[HELD_BYTES + NOTE_BYTES];
} queue;

static bool has_room(int wait_ms)
{
    return poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, wait_ms) > 0;
}

/* The command shares the open file, and may have made it non-blocking. */
static ssize_t write_whole(void *unused, const char *data, size_t length)
{
    (void)unused;
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(STDERR_FILENO, data + done, length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written < 0 && errno == EAGAIN)
            has_room(-1);
        else if (written == 0 || errno != EINTR)
            break;
    }
    return (ssize_t)done;
}

static void hold(const char *line, size_t length)
{
    if (memmem(queue.held, queue.held_length, line, length))
        return;
    if (length > HELD_BYTES - queue.held_length) {
        queue.not_held++;
        return;
    }
    memcpy(queue.held + queue.held_length, line, length);
    queue.held_length += length;
}

/* With the lock held, which is let go for the write. Others only append. */
static void write_first_line(void)
{
    const char *end = memchr(queue.text, '\n', queue.length);
    size_t length = end ? (size_t)(end + 1 - queue.text) : queue.length;
    if (queue.holding && terminal_is_drawn_on(STDERR_FILENO)) {
        hold(queue.text, length);
    } else {
        pthread_mutex_unlock(&queue.lock);
        write_whole(NULL, queue.text, length);
        pthread_mutex_lock(&queue.lock);
    }
    queue.length -= length;
    memmove(queue.text, queue.text + length, queue.length);
    if (queue.length == 0 && queue.dropped) {
        queue.length = (size_t)snprintf(
            queue.text, sizeof queue.text,
            "agentguard: stderr was not being read, so %zu messages were left out\n",
            queue.dropped);
        queue.dropped = 0;
    }
}

static void *write_until_empty(void *unused)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.length > 0)
        write_first_line();
    queue.writing = false;
    queue.stalled = false;
    pthread_cond_broadcast(&queue.emptied);
    pthread_mutex_unlock(&queue.lock);
    return unused;
}

/* At a task limit there is no thread to be had, and the message may be about just that. */
static void find_writer(void)
{
    queue.writing = true;
    if (start_thread(write_until_empty, NULL))
        return;
    while (queue.length > 0 && has_room(0))
        write_first_line();
    queue.writing = false;
    pthread_cond_broadcast(&queue.emptied);
}

/* The wait puts a denial ahead of the program's own complaint about it. */
static void enqueue(const char *data, size_t length)
{
    struct timespec deadline = deadline_in(PATIENCE_MS);
    if (length > sizeof queue.text - queue.length)
        queue.dropped++;
    else
        queue.length =
            (size_t)((char *)mempcpy(queue.text + queue.length, data, length) - queue.text);
    if (!queue.writing)
        find_writer();
    if (queue.writing && !queue.stalled && !wait_until(&queue.emptied, &queue.lock, &deadline))
        queue.stalled = queue.writing;
}

void print_to_stderr(const char *data, size_t length)
{
    if (queue.owner != getpid()) {
        if (!queue.holding || !terminal_is_drawn_on(STDERR_FILENO))
            write_whole(NULL, data, length);
        return;
    }
    pthread_mutex_lock(&queue.lock);
    enqueue(data, length);
    pthread_mutex_unlock(&queue.lock);
}

bool print_unless_drawn_on(const char *data, size_t length)
{
    bool is_free = !terminal_is_drawn_on(STDERR_FILENO);
    if (is_free)
        print_to_stderr(data, length);
    return is_free;
}

void stderr_queue_open(void)
{
    queue.holding = true;
    queue.owner = getpid();
}

const char *stderr_take_held(void)
{
    pthread_mutex_lock(&queue.lock);
    queue.holding = false;
    if (queue.not_held)
        snprintf(queue.held + queue.held_length, NOTE_BYTES,
                 "agentguard: %zu more messages did not fit\n", queue.not_held);
    pthread_mutex_unlock(&queue.lock);
    return queue.held;
}

void stderr_queue_close(void)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.writing)
        pthread_cond_wait(&queue.emptied, &queue.lock);
    queue.owner = 0;
    pthread_mutex_unlock(&queue.lock);
    write_until_empty(NULL);
    FILE *patient = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_whole});
    if (patient && setvbuf(patient, NULL, _IONBF, 0) == 0)
        stderr = patient;
}
