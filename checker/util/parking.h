/* Lets a task that only waits for its descriptors give up its thread, and the memory with it. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* A task should wait the first on its own thread. It is resumed after the second in any case. */
enum { PARK_AFTER_MS = 20, LONGEST_PARKED_MS = 60 * 60 * 1000 };

struct parked_task {
    void *(*resume)(void *context);
    void *context;
    struct pollfd waits[2]; /* one without events is ignored */
    int64_t deadline;
    TAILQ_ENTRY(parked_task) others;
};

/* Zeroed memory is an empty one. */
struct parking {
    pthread_mutex_t lock;
    bool started;
    int epoll;
    TAILQ_HEAD(, parked_task) tasks; /* by deadline */
};

/* If true, `resume` gets a new thread once a wait is over, and may have it already. */
bool park_task(struct parking *parking, struct parked_task *task);
