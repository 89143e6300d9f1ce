/*
 * How the shim speaks to a supervisor: prctl(TELL_OPTION, what, pointer), which the filter traps.
 * A guarded program can say the same things, so nothing told here may hide a breach.
 */
#pragma once

#include <stdint.h>

#include "base/sys.h"
#include "syscalls/finding.h"

#define HOOK_MESSAGE_OPTION 0x61677561

/* How `agentguard checkpoint` reaches the supervisor from inside a run. Its argument is a name. */
#define CHECKPOINT_OPTION 0x61677563

enum hook_message {
    HOOK_DENIAL, /* a struct told_denial: a hook refused this, so the kernel never saw it */
    HOOK_JUDGED, /* a real path: a hook judged it, and libc will now make the call */
    HOOK_SOCKET, /* a struct listed_socket: the answer is 1 if a process of the run holds it */
};

struct denial_message {
    uint64_t call, requested, resolved, host, reason, argv; /* pointers, or 0 */
    int32_t action, answer, rule;                           /* `rule` is -1 for none */
};

void hook_send_denial(const struct policy *policy, const char *call, const struct finding *finding);
void hook_send_judged(const char *real_path);

/* Asks the filter to trap a read that it would leave to Landlock, to learn why it was refused. */
#define RETRY_MARK (HOOK_MARK | 1)
