/* The [limits] of a policy. */
#pragma once

#include <stdint.h>

/* In milliseconds, tasks, bytes and bytes. The first three end a run that meets them. */
enum limit { LIMIT_TIME, LIMIT_PROCESSES, LIMIT_MEMORY, LIMIT_UNDO, LIMIT_COUNT };

extern const char *const limit_names[LIMIT_COUNT];

struct amount {
    const char *text; /* as written; NULL if the limit is not set */
    uint64_t value;
};

/* Lowers `amount` to what `text` says, so the order of lines cannot matter. `text` must last.
 * Returns NULL, or what the limit takes instead. */
const char *limit_lower(struct amount *amount, enum limit limit, const char *text);
