/*
 * Rules to classic BPF, as a binary search on the call's number. libseccomp would do this, but
 * took a fifth of the start-up time, and has no rule for "any newer call".
 */
#pragma once

#include <linux/seccomp.h>

#include "sandbox/filter.h"
#include "sandbox/traps.h"

struct filter_rule {
    int number;
    uint32_t action;
    struct condition conditions[2];
};

/*
 * The first rule that holds for a call decides; with none it is allowed. A call of another
 * architecture, or from FIRST_UNKNOWN_CALL on, notifies. Sorts the rules. False if they do not fit.
 */
bool assemble(struct filter *filter, struct filter_rule *rules, size_t count);
