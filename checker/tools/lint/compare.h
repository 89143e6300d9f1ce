/* How the targets of two rules relate. */
#pragma once

#include "policy/policy.h"

/* The part of a path rule before any wildcard. */
const char *rule_literal(const struct rule *rule, struct arena *arena);

/* One path that a path rule covers. */
const char *rule_sample(const struct rule *rule, struct arena *arena);

/* True only if it is certain that `outer` covers all that `inner` does. */
bool rule_contains(const struct rule *outer, const struct rule *inner);

/* False only if it is certain that no target is covered by both. */
bool rules_may_meet(const struct rule *a, const struct rule *b);
