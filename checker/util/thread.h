#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A detached thread with a small stack and every signal blocked. False if none can be had. */
bool start_thread(void *(*run)(void *), void *argument);

/* On the monotonic clock. */
struct timespec deadline_in(int milliseconds);

/* Waits for a condition variable. False once the deadline has passed. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, const struct timespec *deadline);
