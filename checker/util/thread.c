#include "util/thread.h"

#include <pthread.h>
#include <signal.h>

#include "base/clock.h"

enum { STACK_BYTES = 1024 * 1024 };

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

struct timespec deadline_in(int milliseconds)
{
    int64_t end = milliseconds_now() + milliseconds;
    return (struct timespec){end / 1000, end % 1000 * 1000000};
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, const struct timespec *deadline)
{
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, deadline) == 0;
}
