/* Whether a run of this project can decide, or could have decided, what a name outside leads to. */
#pragma once

#include "policy/policy.h"

struct reach {
    const struct policy *policy;
    struct arena *arena;
    /* Earlier runs may have written these under any policy. The first two may be NULL. */
    const char *project, *main_tree, *homes;
    bool minds_other_projects; /* optional: their runs count too */
    struct resolved_path *resolved;
    struct resolve_space *space;
};

struct reach reach_of(const struct policy *policy, struct arena *arena);

/* Each returns the name that the run can write, or NULL. Relative names start at the root. */

/* Of the path, each symlink on the way there, and the directories above them. */
const char *reach_path(const struct reach *reach, const char *path);

/* Of a symlink by which `path` led to `real`, even if that link has gone again. */
const char *reach_symlink(const struct reach *reach, const char *path, const char *real);

/* Of another name that the file has in the project. This one may search all of that. */
const char *reach_hard_link(const struct reach *reach, const char *path);

/* Of the paths among the words of an argument, a variable's value or a line of shell. */
const char *reach_words(const struct reach *reach, const char *text);

/* Of the program, and of its interpreter or loader. */
const char *reach_program(const struct reach *reach, const char *path);
