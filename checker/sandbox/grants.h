/*
 * What Landlock has to grant for a policy. It grants no writing at all, since the supervisor makes
 * every change. It grants running, which nobody can do for a target, and reading when it can say
 * exactly what the policy says.
 */
#pragma once

#include "sandbox/kernel.h"

struct grant {
    const char *path;
    bool runs; /* rather than only reads */
};

struct grants {
    struct grant *list;
    size_t count;
    /* Why Landlock alone would get reads, or execs, wrong. NULL if it gets them right. */
    const struct rule *read_obstacle, *exec_obstacle;
};

struct grants grants_for(const struct policy *policy, const struct kernel *kernel,
                         struct arena *arena);
