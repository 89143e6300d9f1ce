/* A run's cgroup (v2). Memory is counted for all of it, supervisor included; tasks for the command.
 */
#pragma once

#include "policy/policy.h"

struct cgroup {
    const char *origin; /* where the supervisor came from */
    const char *home;   /* where the run's cgroup is made; NULL if none is delegated */
    const char *run;
    bool enabled_home; /* its controllers were turned on for this run */
};

/* Looks, and changes nothing. */
struct cgroup cgroup_find(struct arena *arena);

/* Moves the caller in. Call before any child is started. False after saying why. */
bool cgroup_create(struct cgroup *cgroup, const struct amount *limits, struct arena *arena);

/* In the command, before it is confined. False after saying why. */
bool cgroup_join(const struct cgroup *cgroup);

/* The limit that the kernel has had to enforce, or LIMIT_COUNT. */
enum limit cgroup_limit_met(const struct cgroup *cgroup);

void cgroup_kill(const struct cgroup *cgroup);
void cgroup_remove(const struct cgroup *cgroup);
