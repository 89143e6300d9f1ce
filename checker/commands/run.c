#include "audit/audit.h"
#include "cli/output.h"
#include "enforce/support.h"
#include "launch/first_exec.h"
#include "watch/filter.h"
#include "watch/ledger.h"
#include "watch/session.h"

/* Why there can be no checker here, or NULL. */
static const char *why_no_checker(void)
{
    int error = support_try_listener();
    if (error)
        return filter_explain(error);
    return support_detect(0).memory_access ? NULL : NO_MEMORY_ACCESS;
}

static int run_with_hooks_only(struct plan *plan, const char *reason)
{
    plan->launch.layer = LAYER_SHIM;
    if (!plan_commit(plan) || !audit_open(plan))
        return STATUS_OWN_FAILURE;
    ledger_unenforced(reason);
    ledger_unenforced("only the hooks guard this command, and they are no boundary");
    return first_exec(plan);
}

static int run_main(struct invocation *invocation)
{
    static struct plan plan;
    if (!plan_load(&plan, invocation, LAYER_RUN))
        return STATUS_OWN_FAILURE;
    const char *reason = flag_value(invocation, "best-effort") ? why_no_checker() : NULL;
    return reason ? run_with_hooks_only(&plan, reason) : session_run(&plan);
}

const struct command command_run = {
    .name = "run",
    .rank = 30,
    .operands = "-- CMD...",
    .summary = "run a command with the policy enforced by the kernel",
    .details =
        "Confines CMD and all its descendants with Landlock and a seccomp listener, static\n"
        "programs and raw system calls included. It needs no root and no namespaces.\n"
        "The exit status is CMD's own; 125 if agentguard fails or cannot enforce the policy,\n"
        "126 if CMD is refused, 127 if it is not found.\n\n"
        "Examples:\n"
        "  agentguard run -- bash\n"
        "  agentguard run --profile node -- npm test\n",
    .shared_flags = POLICY_FLAGS | LOG_FLAGS | JSON_FLAG,
    .flags = {{"best-effort", NULL, "go on without what this machine cannot enforce, and say so",
               0},
              {"approver", "PROGRAM", "let this program answer [ask] rules", 0},
              {"ask-timeout", "SECONDS", "deny a question that has had no answer for this long", 0},
              LANDLOCK_ABI_FLAG},
    .main = run_main,
};
