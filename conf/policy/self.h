/* The values `self` and `self:unix` of connect: wherever a process of the same run receives. */
#pragma once

#include "policy/address.h"
#include "policy/policy.h"

bool pattern_is_self(const char *pattern);

/* True if the rule is one of these, and would cover the endpoint were that the run's own. */
bool self_covers(const struct rule *rule, const struct endpoint *endpoint);

/* Such a rule of any section, one that restricts by preference; or NULL. */
const struct rule *self_rule_for(const struct policy *policy, const struct endpoint *endpoint);
