/* For the trees of tsearch. */
#pragma once

#include <search.h>
#include <string.h>

static inline int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static inline void leave_key(void *key)
{
    (void)key;
}

/* Frees a tree whose keys belong to an arena, or to something else. */
static inline void forget_tree(void *tree)
{
    tdestroy(tree, leave_key);
}
