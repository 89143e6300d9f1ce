/* Looks for a file in commits and their ancestors. */
#pragma once

#include "history/tips.h"

struct query {
    const char *relative_path;
    const struct contents *contents; /* NULL for any */
    bool is_link;
    struct commits *pinned; /* if set, collects the commits that a submodule there is pinned to */
};

/* Without contents to look for, only the tips are searched. */
bool commits_have(struct object_reader *reader, struct commits *commits, const struct query *query);
