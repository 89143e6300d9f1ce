#pragma once

#include "path/resolve.h"
#include "policy/policy.h"

/* Keeps, in the path of a very deep directory, each name on which some verdict could depend. */
struct abridger policy_abridger(const struct policy *policy);
