/* Files that something outside the sandbox is likely to run, or take orders from, afterwards. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct runs_later {
    const char *kind; /* such as "git hook"; NULL for an ordinary file */
    size_t length;    /* how much of the path to report */
};

/* A path `moved` by rename or link counts as what it may have brought along: .git as its hooks. */
struct runs_later runs_later_as(const char *path, bool moved);
