#include "notify/workers.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/sys.h"
#include "notify/target.h"
#include "util/thread.h"

enum { MOST_PARKED = 4, BUSY_TICK_MS = 20, IDLE_TICK_MS = 200 };

/* One that nothing else sends, since it cannot be passed on to the command. */
#define INTERRUPT_SIGNAL SIGSTKFLT

struct worker {
    struct notification notification; /* first, so that a notification leads to its worker */
    LIST_ENTRY(worker) link;
    pthread_t thread;
    pthread_mutex_t lock; /* over the rest */
    bool busy;
    int interruption; /* why it was signalled */
    uint64_t calls, calls_at_last_look;
};

struct workers {
    const struct supervisor *supervisor;
    int listener;
    notification_handler *handle;
    struct worker *_Atomic receiver;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t vacant;
    LIST_HEAD(, worker) all;
    int parked, starting;
};

static struct workers *pool_of(const struct worker *worker)
{
    return worker->notification.supervisor->workers;
}

static void set_busy(struct worker *worker, bool busy)
{
    pthread_mutex_lock(&worker->lock);
    worker->busy = busy;
    worker->calls += busy;
    pthread_mutex_unlock(&worker->lock);
}

static void answer(struct worker *worker)
{
    struct notification *notification = &worker->notification;
    set_busy(worker, true);
    long reply = pool_of(worker)->handle(notification);
    set_busy(worker, false);
    if (worker->interruption) {
        sched_yield(); /* takes a late signal now, rather than in the middle of the reply */
        reply = reply == -EINTR ? worker->interruption : reply;
        worker->interruption = 0;
    }
    notification_reply(notification, reply);
    target_forget_argv(notification);
}

static bool all_targets_gone(const struct workers *pool)
{
    struct pollfd listener = {.fd = pool->listener};
    return poll(&listener, 1, 0) > 0;
}

/* Waits to become the receiver. False if enough others are waiting already. */
static bool take_turn(struct workers *pool, struct worker *worker)
{
    pthread_mutex_lock(&pool->lock);
    bool wanted = !pool->receiver || pool->parked < MOST_PARKED;
    pool->parked++;
    while (wanted && pool->receiver)
        pthread_cond_wait(&pool->vacant, &pool->lock);
    pool->parked--;
    if (wanted)
        pool->receiver = worker;
    else
        LIST_REMOVE(worker, link);
    pthread_mutex_unlock(&pool->lock);
    return wanted;
}

static void receive_while_first(struct workers *pool, struct worker *worker)
{
    while (pool->receiver == worker) {
        if (notification_receive(&worker->notification) == 0)
            answer(worker);
        else if (all_targets_gone(pool))
            pause();
    }
}

static void *work(void *memory)
{
    struct worker *worker = memory;
    struct workers *pool = pool_of(worker);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, INTERRUPT_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
    pthread_mutex_init(&worker->lock, NULL);
    worker->thread = pthread_self();
    worker->notification.listener = pool->listener;
    worker->notification.judgement.caller = &worker->notification.caller;
    pthread_mutex_lock(&pool->lock);
    LIST_INSERT_HEAD(&pool->all, worker, link);
    pool->starting--;
    pthread_mutex_unlock(&pool->lock);
    while (take_turn(pool, worker))
        receive_while_first(pool, worker);
    target_release(&worker->notification);
    sys_unmap(worker, sizeof *worker);
    return NULL;
}

/* With the pool locked. If no thread can be had, the next look tries again. */
static void fill_vacancy(struct workers *pool)
{
    pool->receiver = NULL;
    if (pool->parked > 0 || pool->starting > 0)
        return;
    struct worker *worker = sys_map(sizeof *worker);
    if (worker)
        worker->notification.supervisor = pool->supervisor;
    if (worker && start_thread(work, worker))
        pool->starting++;
    else
        sys_unmap(worker, sizeof *worker);
}

static void replace_receiver(struct workers *pool, const struct worker *blocked)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->receiver == blocked)
        fill_vacancy(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->vacant);
}

void workers_hand_over(struct notification *notification)
{
    replace_receiver(notification->supervisor->workers, (struct worker *)notification);
}

static void only_interrupt(int signal_number)
{
    (void)signal_number;
}

void workers_start(struct supervisor *supervisor, int listener, notification_handler *handle,
                   struct arena *arena)
{
    struct workers *pool = supervisor->workers = arena_take(arena, sizeof *pool);
    pool->supervisor = supervisor;
    pool->listener = listener;
    pool->handle = handle;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->vacant, NULL);
    listener_tune(listener);
    sigaction(INTERRUPT_SIGNAL, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    replace_receiver(pool, NULL);
}

/* True if the worker has been on one call since the last look. Ends that wait if nobody wants it.
 */
static bool look_at(struct worker *worker, bool *active)
{
    pthread_mutex_lock(&worker->lock);
    bool stuck = worker->busy && worker->calls == worker->calls_at_last_look;
    *active |= worker->busy || worker->calls != worker->calls_at_last_look;
    worker->calls_at_last_look = worker->calls;
    int interruption = stuck ? notification_interruption(&worker->notification) : 0;
    if (interruption) {
        worker->interruption = interruption;
        pthread_kill(worker->thread, INTERRUPT_SIGNAL);
    }
    pthread_mutex_unlock(&worker->lock);
    return stuck;
}

int workers_watch(struct workers *pool)
{
    struct worker *worker, *blocked = NULL;
    bool active = false;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH(worker, &pool->all, link)
    {
        if (look_at(worker, &active) && worker == pool->receiver)
            blocked = worker;
    }
    pthread_mutex_unlock(&pool->lock);
    if (blocked || !pool->receiver)
        replace_receiver(pool, blocked);
    return active ? BUSY_TICK_MS : IDLE_TICK_MS;
}

static bool any_busy(struct workers *pool)
{
    struct worker *worker;
    bool busy = false;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH(worker, &pool->all, link)
    {
        pthread_mutex_lock(&worker->lock);
        busy |= worker->busy;
        pthread_mutex_unlock(&worker->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return busy;
}

void workers_drain(struct workers *pool)
{
    for (int waited_ms = 0; waited_ms < IDLE_TICK_MS && any_busy(pool); waited_ms++) {
        usleep(1000);
        workers_watch(pool);
    }
}
