/* The verdict on an address as a person writes it, with no socket and no lookup. */
#pragma once

#include "policy/decide.h"

/* `target` is self, unix:@NAME, ADDRESS:PORT, HOST:PORT or HOST. */
struct verdict decide_typed_address(const struct policy *policy, enum action action,
                                    const char *target);

/* The `self` rule that allows connecting to `target`, or to unix:PATH, while the run listens. */
const struct rule *self_rule_allowing(const struct policy *policy, const char *target);
