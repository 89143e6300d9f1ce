/*
 * Counts requests by target, in bounded memory. A flood fills only its own directory's share, or
 * its own cause's, so that it hides nothing else. The rest of it is counted in one row, of
 * `others`.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "record/fields.h"

enum { MOST_ROWS = 1100 };

struct row_keys {
    uint64_t target, cause;
    uint64_t directory; /* or 0 */
};

/* Only `count` changes, so that one thread can read the rows with no lock while others count. */
struct row {
    struct request request; /* the first */
    const char *program;
    bool others;
    atomic_size_t count;

    /* The reader's. */
    size_t posted;
    const char *description;
    bool allowed;
};

struct rows {
    pthread_mutex_t lock;
    struct arena arena;
    atomic_size_t count;
    struct row_keys keys[MOST_ROWS];
    struct row list[MOST_ROWS];
};

struct rows *rows_new(struct arena *arena);
void rows_count(struct rows *rows, struct row_keys keys, const struct record *record);
