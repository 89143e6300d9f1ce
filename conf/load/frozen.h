/* A launch as text in the environment, so that no descendant reads the policy file again. */
#pragma once

#include "load/launch.h"

#define FROZEN_PREFIX "AGENTGUARD_FROZEN"

/* The kernel limits one variable to 128 KiB, so a large policy takes several. */
enum { FROZEN_PART_BYTES = 120 * 1024, FROZEN_MAX_PARTS = 8 };

/* Whole "NAME=value" entries. */
struct frozen {
    char *parts[FROZEN_MAX_PARTS];
    size_t count;
};

/* False, after printing the cause, when the policy is too large to be inherited. */
bool freeze(struct frozen *frozen, const struct launch *launch, struct arena *arena);

/* Copies the parts out of an environment, which a program may overwrite. False if it has none. */
bool frozen_find(struct frozen *frozen, char *const *environment, struct arena *arena);

/* False if the text is damaged. */
bool thaw(struct launch *launch, const struct frozen *frozen, struct arena *arena);
