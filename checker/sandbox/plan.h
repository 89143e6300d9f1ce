/* How a policy is enforced on a kernel: the Landlock rules, the filter, and what is brokered. */
#pragma once

#include "load/launch.h"
#include "sandbox/filter.h"
#include "sandbox/grants.h"
#include "sandbox/traps.h"

enum { MOST_GAPS = 6 };

struct plan {
    unsigned modes; /* of enum mode */
    struct filter filter;
    struct cgroup cgroup;        /* with no home, the limits are sampled */
    const char *gaps[MOST_GAPS]; /* what cannot be enforced here */
    size_t gap_count;

    /* The rest only under run. */
    int landlock_abi;
    struct grants grants;
    bool execs_need_proof; /* Landlock would let more run than the policy does */
};

/* For check or run, by the launch's layer. Changes nothing, and asks only through `kernel`. */
const struct plan *plan_for(const struct launch *launch, const struct kernel *kernel,
                            struct arena *arena);

/* True if Landlock, where there is one, lets the real path be read or run. */
bool plan_grants(const struct plan *plan, const char *path, bool to_run);
