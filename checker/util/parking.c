#include "util/parking.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "util/thread.h"

enum { THREAD_RETRY_MICROSECONDS = 10000 };

static bool set_waits(const struct parking *parking, struct parked_task *task, int operation)
{
    bool done = true;
    for (const struct pollfd *wait = task->waits; wait < task->waits + COUNT(task->waits); wait++) {
        struct epoll_event event = {(uint16_t)wait->events, {.ptr = task}};
        done &= !wait->events || epoll_ctl(parking->epoll, operation, wait->fd, &event) == 0;
    }
    return done;
}

/* Without a task that is due, returns NULL, and how long none will be. */
static struct parked_task *take_due(struct parking *parking, int64_t *left_ms)
{
    struct epoll_event event;
    pthread_mutex_lock(&parking->lock);
    struct parked_task *task = TAILQ_FIRST(&parking->tasks);
    *left_ms = task ? task->deadline - milliseconds_now() : LONGEST_PARKED_MS;
    if (*left_ms > 0)
        task = epoll_wait(parking->epoll, &event, 1, 0) > 0 ? event.data.ptr : NULL;
    if (task) {
        TAILQ_REMOVE(&parking->tasks, task, others);
        set_waits(parking, task, EPOLL_CTL_DEL);
    }
    pthread_mutex_unlock(&parking->lock);
    return task;
}

static void *resume_tasks(void *context)
{
    struct parking *parking = context;
    for (int64_t left_ms;;) {
        struct parked_task *task = take_due(parking, &left_ms);
        if (!task)
            poll(&(struct pollfd){parking->epoll, POLLIN, 0}, 1, (int)left_ms);
        while (task && !start_thread(task->resume, task->context))
            usleep(THREAD_RETRY_MICROSECONDS);
    }
    return NULL;
}

static bool start(struct parking *parking)
{
    TAILQ_INIT(&parking->tasks);
    parking->epoll = epoll_create1(EPOLL_CLOEXEC);
    parking->started = parking->epoll >= 0 && start_thread(resume_tasks, parking);
    if (!parking->started)
        close_if_open(&parking->epoll);
    return parking->started;
}

bool park_task(struct parking *parking, struct parked_task *task)
{
    pthread_mutex_lock(&parking->lock);
    bool parked = (parking->started || start(parking)) && set_waits(parking, task, EPOLL_CTL_ADD);
    task->deadline = milliseconds_now() + LONGEST_PARKED_MS;
    if (parked)
        TAILQ_INSERT_TAIL(&parking->tasks, task, others);
    else if (parking->started)
        set_waits(parking, task, EPOLL_CTL_DEL);
    pthread_mutex_unlock(&parking->lock);
    return parked;
}
