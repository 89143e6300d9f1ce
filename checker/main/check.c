#include "cli/guarded.h"
#include "supervise/session.h"

static int check_main(struct invocation *invocation)
{
    struct startup *startup = load_guarded_command(invocation, LAYER_CHECK);
    return startup ? session_run(startup) : STATUS_OWN_FAILURE;
}

const struct command command_check = {
    .name = "check",
    .operands = "-- CMD...",
    .details =
        "Runs CMD as `shim` does, and watches its whole process tree from the kernel's side.\n"
        "It blocks nothing more than the hooks do. A breach is a call that the policy forbids\n"
        "and that nothing stopped. The exit status is 99 after a breach, and otherwise CMD's\n"
        "own; 125 if agentguard fails, 126 if CMD is refused, 127 if it is not found.\n\n"
        "Examples:\n"
        "  agentguard check -- make\n"
        "  agentguard check --trace -- cat .env\n"
        "  agentguard check --log-all --log all.jsonl -- npm test\n",
    .shared_flags = POLICY_FLAGS | LOG_FLAGS | NOTIFY_FLAG | JSON_FLAG,
    .flags = {{"trace", NULL, "show each call as it happens, and whether a hook saw it",
               IN_CONFIG(trace)},
              {"fail-on-escape", NULL,
               "exit with 99 after any escape but the loader's and libc's own",
               IN_CONFIG(fail_on_escape)}},
    .main = check_main,
};
