/* The one table of keys, from which the key line and the help are made too. */
#pragma once

#include "tools/console/state.h"

/* What has the person's attention. A key that acts means one thing only, in any of them. */
enum scene { IN_LISTS = 1, IN_QUESTION = 2, IN_SHEET = 4 };

struct binding {
    int key;
    unsigned scenes;
    const char *name;
    const char *label;                        /* for the key line, or NULL */
    const char *help;                         /* or NULL */
    bool (*applies)(struct console *console); /* NULL if it always does */
    void (*act)(struct console *console);
};

/* Ends with one that has no key. */
extern const struct binding bindings[];

enum scene scene_of(const struct console *console);
