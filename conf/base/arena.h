/* Memory that is freed all at once. It never calls malloc, which may itself be calling a hook. */
#pragma once

#include <stddef.h>

struct arena {
    char *next;
    size_t left;
    struct arena_block *blocks;
};

/* Zeroed memory. Ends the process with status 125 when there is none. */
void *arena_take(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text);
void arena_free(struct arena *arena);
