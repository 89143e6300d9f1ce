#include "watch/workers.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <unistd.h>

#include "engine/sys.h"
#include "watch/target.h"

enum { STACK_BYTES = 1024 * 1024, MOST_PARKED = 4, BUSY_TICK_MS = 20, IDLE_TICK_MS = 200 };

/* One that nothing else sends, since it cannot be passed on to the command. */
#define INTERRUPT_SIGNAL SIGSTKFLT

struct worker {
    struct notice notice; /* first, so that a notice leads to its worker */
    LIST_ENTRY(worker) link;
    pthread_t thread;
    pthread_mutex_t lock; /* over the rest */
    bool busy;
    int interruption; /* why it was signalled */
    uint64_t calls, calls_at_last_look;
};

static struct {
    int listener;
    const struct policy *policy;
    notice_handler *handle;
    struct worker *_Atomic receiver;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t vacant;
    LIST_HEAD(, worker) all;
    int parked, starting;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .vacant = PTHREAD_COND_INITIALIZER};

bool start_thread(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &all);
    int error = pthread_create(&thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return !error;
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
    struct notice *notice = &worker->notice;
    set_busy(worker, true);
    long reply = pool.handle(notice);
    set_busy(worker, false);
    if (worker->interruption) {
        sched_yield(); /* takes a late signal now, rather than in the middle of the reply */
        reply = reply == -EINTR ? worker->interruption : reply;
        worker->interruption = 0;
    }
    notice_reply(notice, reply);
    target_forget_argv(notice);
}

static bool all_targets_gone(void)
{
    struct pollfd listener = {.fd = pool.listener};
    return poll(&listener, 1, 0) > 0;
}

/* Waits to become the receiver. False if enough others are waiting already. */
static bool take_turn(struct worker *worker)
{
    pthread_mutex_lock(&pool.lock);
    bool wanted = !pool.receiver || pool.parked < MOST_PARKED;
    pool.parked++;
    while (wanted && pool.receiver)
        pthread_cond_wait(&pool.vacant, &pool.lock);
    pool.parked--;
    if (wanted)
        pool.receiver = worker;
    else
        LIST_REMOVE(worker, link);
    pthread_mutex_unlock(&pool.lock);
    return wanted;
}

static void receive_while_first(struct worker *worker)
{
    while (pool.receiver == worker) {
        if (notice_receive(&worker->notice) == 0)
            answer(worker);
        else if (all_targets_gone())
            pause();
    }
}

static void *work(void *memory)
{
    struct worker *worker = memory;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, INTERRUPT_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
    pthread_mutex_init(&worker->lock, NULL);
    worker->thread = pthread_self();
    worker->notice.listener = pool.listener;
    worker->notice.judgement.policy = pool.policy;
    worker->notice.judgement.viewpoint = &worker->notice.viewpoint;
    pthread_mutex_lock(&pool.lock);
    LIST_INSERT_HEAD(&pool.all, worker, link);
    pool.starting--;
    pthread_mutex_unlock(&pool.lock);
    while (take_turn(worker))
        receive_while_first(worker);
    target_release(&worker->notice);
    sys_unmap(worker, sizeof *worker);
    return NULL;
}

/* With the pool locked. If no thread can be had, the next look tries again. */
static void fill_vacancy(void)
{
    pool.receiver = NULL;
    if (pool.parked > 0 || pool.starting > 0)
        return;
    struct worker *worker = sys_map(sizeof *worker);
    if (worker && start_thread(work, worker))
        pool.starting++;
    else
        sys_unmap(worker, sizeof *worker);
}

static void replace_receiver(const struct worker *blocked)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.receiver == blocked)
        fill_vacancy();
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.vacant);
}

void workers_hand_over(struct notice *notice)
{
    replace_receiver((struct worker *)notice);
}

static void only_interrupt(int signal_number)
{
    (void)signal_number;
}

void workers_start(int listener, const struct policy *policy, notice_handler *handle)
{
    pool.listener = listener;
    pool.policy = policy;
    pool.handle = handle;
    listener_tune(listener);
    sigaction(INTERRUPT_SIGNAL, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    replace_receiver(NULL);
}

/* True if the worker has been on one call since the last look. Ends that wait if nobody wants it.
 */
static bool look_at(struct worker *worker, bool *active)
{
    pthread_mutex_lock(&worker->lock);
    bool stuck = worker->busy && worker->calls == worker->calls_at_last_look;
    *active |= worker->busy || worker->calls != worker->calls_at_last_look;
    worker->calls_at_last_look = worker->calls;
    int interruption = stuck ? notice_interruption(&worker->notice) : 0;
    if (interruption) {
        worker->interruption = interruption;
        pthread_kill(worker->thread, INTERRUPT_SIGNAL);
    }
    pthread_mutex_unlock(&worker->lock);
    return stuck;
}

int workers_watch(void)
{
    struct worker *worker, *blocked = NULL;
    bool active = false;
    pthread_mutex_lock(&pool.lock);
    LIST_FOREACH(worker, &pool.all, link)
    {
        if (look_at(worker, &active) && worker == pool.receiver)
            blocked = worker;
    }
    pthread_mutex_unlock(&pool.lock);
    if (blocked || !pool.receiver)
        replace_receiver(blocked);
    return active ? BUSY_TICK_MS : IDLE_TICK_MS;
}

static bool any_busy(void)
{
    struct worker *worker;
    bool busy = false;
    pthread_mutex_lock(&pool.lock);
    LIST_FOREACH(worker, &pool.all, link)
    {
        pthread_mutex_lock(&worker->lock);
        busy |= worker->busy;
        pthread_mutex_unlock(&worker->lock);
    }
    pthread_mutex_unlock(&pool.lock);
    return busy;
}

void workers_settle(void)
{
    for (int waited_ms = 0; waited_ms < IDLE_TICK_MS && any_busy(); waited_ms++) {
        usleep(1000);
        workers_watch();
    }
}
