/* One DNS query from the guarded tree: judged, recorded, and passed on if it may be. */
#pragma once

#include <sys/types.h>

#include "notify/supervisor.h"

struct asker {
    pid_t pid;
    const char *cause;
    char program[256];
};

struct lookup {
    uint8_t query[1024];
    size_t query_length;
    uint8_t answer[16 * 1024];
};

/* Returns the answer's length, or 0 for a message that gets none. May block. */
size_t lookup_answer(struct lookup *lookup, const struct supervisor *supervisor,
                     const struct asker *asker);
