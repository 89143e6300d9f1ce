/* The names in a repository's index. A command can forge it, so this is only good for a warning. */
#pragma once

#include "git/files.h"

/* The absolute path of the first file that `wanted` accepts, or NULL. */
const char *git_index_find(const struct contents *index, const char *tree,
                           bool (*wanted)(const void *context, const char *path),
                           const void *context, struct arena *arena);
