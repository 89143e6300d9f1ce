/* A git directory in a plan, with those of its work trees and submodules. */
#pragma once

#include "tools/undo/plan.h"

struct repository {
    struct repository *next;
    const char *path;
    struct item *first, *end; /* what lies in it */
    const char *obstacle;     /* why it stays as it is, or NULL */
};

enum git_part {
    GIT_PART_OBJECT,
    GIT_PART_REF,     /* loose, or packed-refs */
    GIT_PART_HISTORY, /* reflogs and messages, which follow the rest where they can */
    GIT_PART_SETTING, /* which does not depend on the rest */
    GIT_PART_STATE,   /* HEAD, the index, and any merge or rebase */
};
enum git_part git_part_of(const struct repository *repository, const char *path);

/* ref_values.c. These return NULL, or the obstacle. The first replans refs that `gc` has moved. */
const char *plan_refs(struct plan *plan, struct repository *repository);
const char *check_heads(struct plan *plan, const struct repository *repository);

/* objects.c. Whether `gc` has pruned something that a file which is to come back names. */
bool names_missing_object(struct plan *plan, const struct repository *repository,
                          const struct item *item);
