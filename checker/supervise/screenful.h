/* Cuts a text down to one screen of stderr, so that each of its sections is still seen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

/* Whole lines, already made visible. An item is a line and the more deeply indented ones after it.
 */
struct passage {
    const char *text;
    bool is_list; /* each line is an item */
};

struct screenful {
    const char *head, *foot;        /* always shown */
    const struct passage *passages; /* the most urgent first */
    size_t count;
    const char *pointer; /* a line to add if anything is left out */
};

bool screenful_fits(const struct screenful *screenful);
void screenful_print(const struct screenful *screenful, struct arena *arena);
