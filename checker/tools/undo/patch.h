/* One path's change, in the form that `git apply` takes. */
#pragma once

#include <stdio.h>

#include "journal/read/changeset.h"

struct patch {
    const char *left_out;  /* why there is no text, or NULL */
    size_t added, removed; /* lines */
};

/* With no stream it only counts. On a terminal the lines are made visible, and may be coloured. */
struct patch_output {
    FILE *stream;
    bool visible, colour;
};

/* Only the run's doing: one patch for each span of its changes. */
struct patch write_patch(const struct patch_output *output, struct changeset *changeset,
                         const struct changed_path *path);

/* As git writes a name: in quotes, with escapes, if it needs them. */
void print_git_name(FILE *stream, const char *prefix, const char *name);
