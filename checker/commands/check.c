#include "cli/output.h"
#include "enforce/support.h"
#include "watch/session.h"

static int check_main(struct invocation *invocation)
{
    static struct plan plan;
    if (!plan_load(&plan, invocation, LAYER_CHECK))
        return STATUS_OWN_FAILURE;
    if (support_detect(0).memory_access)
        return session_run(&plan);
    say("cannot watch the command: %s", NO_MEMORY_ACCESS);
    return STATUS_OWN_FAILURE;
}

const struct command command_check = {
    .name = "check",
    .rank = 20,
    .operands = "-- CMD...",
    .summary = "run a command with the hooks, and report the calls that escape them",
    .details =
        "Runs CMD as `shim` does, and watches its whole process tree from the kernel's side.\n"
        "It blocks nothing more than the hooks do. A breach is a call that the policy forbids\n"
        "and that nothing stopped. The exit status is 99 after a breach, and otherwise CMD's\n"
        "own; 125 if agentguard fails, 126 if CMD is refused, 127 if it is not found.\n\n"
        "Examples:\n"
        "  agentguard check -- make\n"
        "  agentguard check --log-all --log all.jsonl -- npm test\n",
    .shared_flags = POLICY_FLAGS | LOG_FLAGS | JSON_FLAG,
    .main = check_main,
};
