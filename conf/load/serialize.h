/* A launch as text in the environment, so that no descendant reads the policy file again. */
#pragma once

#include "load/launch.h"

#define SERIALIZED_PREFIX "AGENTGUARD_FROZEN"

/* The kernel limits one variable to 128 KiB, so a large policy takes several. */
enum { SERIALIZED_PART_BYTES = 120 * 1024, SERIALIZED_MAX_PARTS = 8 };

/* Whole "NAME=value" entries. */
struct serialized {
    char *parts[SERIALIZED_MAX_PARTS];
    size_t count;
};

/* False, after printing the cause, when the policy is too large to be inherited. */
bool serialize(struct serialized *serialized, const struct launch *launch, struct arena *arena);

/* Copies the parts out of an environment, which a program may overwrite. False if it has none. */
bool serialized_find(struct serialized *serialized, char *const *environment, struct arena *arena);

/* False if the text is damaged. */
bool deserialize(struct launch *launch, const struct serialized *serialized, struct arena *arena);
