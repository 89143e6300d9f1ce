/* The text of a learned policy. */
#pragma once

#include "advice/names.h"
#include "tools/learn/needs.h"

struct draft {
    const char *file; /* absolute */
    char *const *argv;
    const struct needs *needs;
    const struct surroundings *surroundings;
    struct arena *arena;

    /* The results. */
    char *text; /* from malloc */
    size_t rule_count;
    size_t withheld_count;
    struct withheld {
        const struct need *need;
        const char *why;
    } * withheld;
};

/* False, after saying why, if the text would not load. */
bool draft_write(struct draft *draft);
