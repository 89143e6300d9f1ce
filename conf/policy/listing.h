/* `list` rules, which open a directory and nothing in it. */
#pragma once

#include "policy/policy.h"

/* The rule that lets this very directory be listed, or NULL. */
const struct rule *listing_rule(const struct policy *policy, const char *directory);
