/* The names in a repository's index. A command can forge it, so it decides no verdict. */
#pragma once

#include <stdint.h>

#include "git/files.h"

/* The absolute path of the first file that `wanted` accepts, or NULL. */
const char *git_index_find(const struct contents *index, const char *tree,
                           bool (*wanted)(const void *context, const char *path),
                           const void *context, struct arena *arena);

/* Of what is staged, and not of the times that `git status` refreshes. 0 if it cannot be read. */
uint64_t git_index_hash(const struct contents *index, struct arena *arena);
