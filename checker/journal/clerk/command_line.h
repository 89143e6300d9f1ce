#pragma once

#include "policy/policy.h"

/*
 * A command line with its credentials masked, as in the log. Of a script that an agent has wrapped
 * around a command, only that command. It is a label, which a run can choose as it can any argv.
 */
const char *describe_command(const struct policy *policy, char *const *argv, struct arena *arena);
