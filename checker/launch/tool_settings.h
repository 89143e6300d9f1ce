/* Variables that keep a tool from running into a denial that would help nobody. */
#pragma once

#include "policy/policy.h"

enum { MOST_TOOL_SETTINGS = 3 };

/*
 * Sets those that the policy's profiles call for, in a NULL-terminated `environment` with room for
 * MOST_TOOL_SETTINGS more entries. What the user set for a tool keeps the last word.
 */
void add_tool_settings(char **environment, const struct policy *policy, struct arena *arena);

/* The value of JAVA_TOOL_OPTIONS that sends Java to `tmpdir`. NULL if that cannot be said. */
const char *java_options(const char *tmpdir, struct arena *arena);
