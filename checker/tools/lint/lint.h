/* Finds the rules of a policy that are probably mistyped, have no effect, or give too much. */
#pragma once

#include "load/load.h"

struct remark {
    struct remark *next;
    const char *kind; /* a stable name for scripts: "error", "duplicate", ... */
    struct diagnostic diagnostic;
};

struct lint {
    const struct policy *policy;
    struct arena *arena;
    struct remark *remarks, **remarks_end;
    size_t errors, warnings;
};

void lint_begin(struct lint *lint, const struct policy *policy, struct arena *arena);

/* For load_options.complain, with the lint as context. */
void lint_take_diagnostic(void *context, const struct diagnostic *diagnostic);

/* Examines a policy that loaded without errors. Built-in profiles draw no warnings. */
void lint_policy(struct lint *lint);
