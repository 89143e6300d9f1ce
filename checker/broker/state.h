/* What the broker keeps between calls. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

struct broker {
    pthread_mutex_t names_lock;
    pthread_mutex_t trace_lock; /* a thread that is traced has also been asked to stop */
    atomic_bool untraced_exec_announced;
    struct terminals *terminals;
    struct system_v_objects *system_v;
};
