/* From a command line to a launch that is ready to start, in any layer. */
#pragma once

#include "audit/digest.h"
#include "cli/command.h"
#include "load/frozen.h"

struct plan {
    struct launch launch;
    struct invocation *invocation;
    char **argv;
    char **environment;
    bool default_log;
    bool observing; /* set by learn: no shim, no summary, and the environment as it is */
    char policy_digest[DIGEST_TEXT_SIZE];
};

/* Loads the policy and creates nothing. False after saying why. */
bool plan_load(struct plan *plan, struct invocation *invocation, enum layer layer);

/* Freezes the launch, builds the environment, and creates the log and temporary directory. */
bool plan_commit(struct plan *plan);

/*
 * The policy for a command that only answers questions: the one that the options name, or inside
 * a guarded tree the frozen one. False after saying why.
 */
bool load_for_inspection(struct launch *launch, struct invocation *invocation);

bool inside_guarded_tree(void);
