/* A count on one line of a terminal, once the work has taken long enough to wonder about. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    const char *what;
    size_t done, total;
    int64_t next_shown;
    bool shown;
};

struct progress progress_begin(const char *what, size_t total);
void progress_advance(struct progress *progress);
void progress_end(struct progress *progress);
