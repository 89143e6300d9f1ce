/*
 * How the shim speaks to a checker: prctl(TELL_OPTION, what, pointer), which the filter traps.
 * A guarded program can say the same things, so nothing told here may hide a breach.
 */
#pragma once

#include <stdint.h>

#include "calls/finding.h"
#include "engine/sys.h"

#define TELL_OPTION 0x61677561

enum tell {
    TELL_DENIAL, /* a struct told_denial: a hook refused this, so the kernel never saw it */
    TELL_HOOKED, /* a real path: a hook judged it, and libc will now make the call */
};

struct told_denial {
    uint64_t call, requested, resolved, host, reason, argv; /* pointers, or 0 */
    int32_t action, answer, rule;                           /* `rule` is -1 for none */
};

void tell_denial(const struct policy *policy, const char *call, const struct finding *finding);
void tell_hooked(const char *real_path);

/* Asks the filter to trap a read that it would leave to Landlock, to learn why it was refused. */
#define RETRY_MARK (HOOK_MARK | 1)
