/* Ends a run that has met a limit, or that `agentguard stop` asks to end. */
#pragma once

#include <stdatomic.h>

#include "audit/audit.h"
#include "sandbox/cgroup.h"
#include "util/subreaper.h"

struct limits {
    const struct amount *amounts;
    const struct audit *audit;
    struct cgroup cgroup;
    enum limit met; /* LIMIT_COUNT: none */
    int64_t deadline, next_sample;
    atomic_bool stop_asked; /* any thread may set it */
    bool stopping;
};

/* Call before any child is started. False after saying why. */
bool limits_start(struct limits *limits, const struct policy *policy, const struct cgroup *cgroup,
                  const struct audit *audit, struct arena *arena);

/* In the command, before it is confined. False after saying why. */
bool limits_enter(const struct limits *limits);

/* Returns the most milliseconds that may pass before the next call. */
int limits_watch(struct limits *limits, const struct subreaper *subreaper);

/* Once the tree has ended. */
void limits_finish(struct limits *limits);

static inline bool limit_was_met(const struct limits *limits)
{
    return limits->met != LIMIT_COUNT;
}

static inline bool limits_end_run(const struct limits *limits)
{
    return limit_was_met(limits) || limits->stopping;
}
