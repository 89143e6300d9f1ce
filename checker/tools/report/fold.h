/* Fits a long list of paths on a screen by showing the crowded directories as one line each. */
#pragma once

#include "tools/report/topics.h"

enum { MOST_GROUPS = 200 };

/* `count` neighbouring rows, whose paths share their first `prefix` bytes. */
struct group {
    size_t first, count, prefix;
    bool settled;
};

/* Takes rows sorted by absolute path. Returns the number of groups, at most `limit`. */
size_t fold_paths(const struct table *rows, size_t limit, struct group groups[MOST_GROUPS]);

/* The group's one path, or its directory with a final slash. */
void text_add_group(struct text *text, const struct table *rows, const struct group *group);
