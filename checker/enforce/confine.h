/* How a policy will be enforced on this machine, and putting the command's process under it. */
#pragma once

#include "enforce/grants.h"
#include "enforce/support.h"
#include "launch/plan.h"

enum { MOST_GAPS = 4 };

struct confinement {
    struct support support;
    struct grants grants;
    unsigned circumstances;
    bool execs_need_proof;       /* Landlock would let more run than the policy does */
    const char *gaps[MOST_GAPS]; /* what cannot be enforced here */
    size_t gap_count;
    int ruleset;
};

/* Only works it out. */
void confinement_assess(struct confinement *confinement, const struct launch *launch,
                        struct invocation *invocation);

/* Before the launch is frozen. False, after naming it, if there is a gap and no --best-effort. */
bool confinement_plan(struct confinement *confinement, struct plan *plan);

/* In the checker, once the log is open. False after saying why. So is the next. */
bool confinement_prepare(struct confinement *confinement, const struct plan *plan);

/* In the command's process, just before the filter. */
bool confinement_enter(const struct confinement *confinement);
