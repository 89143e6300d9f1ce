/* One path's change, in the form that `git apply` takes. */
#pragma once

#include <stdio.h>

#include "journal/changeset.h"

struct patch {
    const char *left_out; /* why there is no text, or NULL */
    bool failed;
    size_t added, removed; /* lines */
};

/* With no stream it only counts. On a terminal the lines are made visible, and may be coloured. */
struct patch_output {
    FILE *stream;
    bool visible, colour;
};

/* From the old state to the present one. */
struct patch write_patch(const struct patch_output *output, struct changeset *changeset,
                         const struct changed_path *path);

/* Says only why write_patch would leave the path out. */
const char *why_no_patch(struct changeset *changeset, const struct changed_path *path);

/* As git writes a name: in quotes, with escapes, if it needs them. */
void print_git_name(FILE *stream, const char *prefix, const char *name);
