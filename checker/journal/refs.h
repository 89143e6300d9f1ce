/* The values of git's refs, wherever `gc` has put them. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* `path` is where the ref's own file is, or would be. "" if there is no such ref. */
const char *ref_value(const char *path, struct arena *arena);

/* What packed-refs says of it. */
const char *ref_packed_value(const char *path, struct arena *arena);
const char *ref_packed_file(const char *path, struct arena *arena);

/* "refs/...", within that path; or NULL. */
const char *ref_name(const char *path);

/* The path of the branch that a HEAD is on, or NULL. */
const char *head_branch(const char *head, struct arena *arena);

/* "COMMIT", or "ref: BRANCH COMMIT". "" if it leads to no commit. */
const char *head_value(const char *head, struct arena *arena);
