/* The variables that a launch did not pass on, whose loss no denial would ever show. */
#pragma once

#include "policy/policy.h"

/*
 * Their names, ending with NULL. Without `all`, only those that tell a tool how to reach something:
 * an agent's socket, a proxy, a certificate authority. Those come first in any case.
 */
const char **dropped_variables(const struct policy *policy, bool all, struct arena *arena);

/* A line that names them, or NULL if there are none. */
const char *describe_dropped_variables(const char *const *names, struct arena *arena);
