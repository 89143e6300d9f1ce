#include "supervise/pause.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/clock.h"
#include "base/sys.h"
#include "feed/feed.h"
#include "util/stopped.h"

enum { STOPPING_MS = 100, MOMENT_MICROSECONDS = 500, SWEEP_MS = 500, MOST_GENERATIONS = 256 };

static struct {
    pthread_mutex_t lock;
    atomic_uint pausers;
    unsigned cancellations;
    pid_t subreaper;
    pid_t *stopped; /* parents before their children */
    size_t count;
    size_t settled; /* so many of them have had time to stop */
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_among_first(size_t count, pid_t pid)
{
    while (count > 0 && state.stopped[count - 1] != pid)
        count--;
    return count > 0;
}

/* A shell that saw its job stop would take the terminal from it, so parents stop first. */
static void stop_if_due(pid_t pid, void *unused)
{
    (void)unused;
    pid_t parent = process_parent(pid);
    if (process_is_stopped(pid))
        return;
    if (is_among_first(state.count, pid)) {
        kill(pid, SIGSTOP); /* it has been woken, or is still in a call */
        return;
    }
    if (parent != state.subreaper && !is_among_first(state.settled, parent) &&
        !process_is_stopped(parent))
        return;
    pid_t *grown = reallocarray(state.stopped, state.count + 1, sizeof *grown);
    if (!grown)
        return;
    state.stopped = grown;
    if (kill(pid, SIGSTOP) == 0)
        state.stopped[state.count++] = pid;
}

/* One that waits for an answer, or for its vfork child, stops only when that wait ends. */
static void await_stops(void)
{
    int64_t limit = milliseconds_now() + STOPPING_MS;
    for (; state.settled < state.count; state.settled++)
        while (!process_is_stopped(state.stopped[state.settled]) && milliseconds_now() < limit)
            usleep(MOMENT_MICROSECONDS);
}

static void stop_all(void)
{
    for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
        process_visit_descendants(state.subreaper, stop_if_due, NULL);
        if (state.settled == state.count)
            return;
        await_stops();
    }
}

/* Those that were stopped already stay so. */
static void continue_all(void)
{
    while (state.count > 0)
        if (process_descends_from(state.stopped[--state.count], state.subreaper))
            kill(state.stopped[state.count], SIGCONT);
    state.settled = 0;
    state.pausers = 0;
    feed_paused(false);
}

static bool hangs_up_soon(int connection)
{
    pthread_mutex_unlock(&state.lock);
    bool hung_up = poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, SWEEP_MS) > 0;
    pthread_mutex_lock(&state.lock);
    return hung_up;
}

void pause_while_open(pid_t subreaper, int connection)
{
    pthread_mutex_lock(&state.lock);
    unsigned cancellations = state.cancellations;
    state.subreaper = subreaper;
    state.pausers++;
    stop_all();
    feed_paused(true);
    send(connection, LIVE_RUN_PAUSE, strlen(LIVE_RUN_PAUSE), MSG_NOSIGNAL);
    while (!hangs_up_soon(connection) && cancellations == state.cancellations)
        stop_all();
    if (cancellations == state.cancellations && --state.pausers == 0)
        continue_all();
    pthread_mutex_unlock(&state.lock);
}

bool pause_is_on(void)
{
    return state.pausers > 0;
}

void pause_cancel(void)
{
    pthread_mutex_lock(&state.lock);
    state.cancellations++;
    continue_all();
    pthread_mutex_unlock(&state.lock);
}
