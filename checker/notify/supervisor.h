/* All the state of one supervised run. Every notification leads to it. */
#pragma once

#include "audit/audit.h"
#include "sandbox/plan.h"

/* Only `policy` changes once the workers have started. Each part does its own locking. */
struct supervisor {
    const struct config *config;
    const struct launch *launch;
    const struct policy *_Atomic policy; /* the launch's, until `allow` adds to it */
    const struct plan *plan;
    const struct audit *audit;
    pid_t subreaper; /* the guarded tree is its descendants */

    struct workers *workers;
    struct handovers *handovers;
    struct causes *causes;
    struct resolver *resolver;
    struct own_sockets *own_sockets;
    struct observer *observer; /* NULL under run */

    /* NULL under check. */
    struct credentials *credentials;
    struct explanations *explanations;
    struct gate *gate;
    struct gateway *gateway;
    struct journal *journal; /* also NULL if undo is off */
    struct broker *broker;
    _Atomic uint64_t *execs; /* see EXEC_BEGINS */
};

/* Added to `execs`, whose lower half counts those under way, and upper half all there have been. */
#define EXEC_BEGINS ((UINT64_C(1) << 32) + 1)
#define EXEC_ENDS UINT64_MAX

/* True if the plan has any of these modes. */
static inline bool in_mode(const struct supervisor *supervisor, unsigned modes)
{
    return supervisor->plan->modes & modes;
}
