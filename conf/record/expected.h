#pragma once

#include "syscalls/request.h"

/* True if a `quiet` rule covers its target. */
bool is_quiet(const struct policy *policy, const struct request *request);

/* True for a denial that is logged but not shown: a `quiet` rule covers it, or it got a stand-in.
 */
bool denial_is_expected(const struct policy *policy, const struct request *request);

/* For an agent, which would otherwise look for another way. */
#define DO_NOT_RETRY \
    "the sandbox's policy refuses this, so trying again or another way will not help."
