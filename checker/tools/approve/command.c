#include "cli/command.h"
#include "approval/channel.h"
#include "launch/startup.h"
#include "tools/approve/console.h"
#include "util/output.h"
#include "util/own_files.h"

static int approve_main(struct invocation *invocation)
{
    if (invocation->operand_count)
        return usage_error(invocation->command, "approve reads its answers from stdin");
    if (inside_guarded_tree()) {
        say("a guarded command cannot answer questions; run approve in another terminal");
        return STATUS_OWN_FAILURE;
    }
    const char *directory = make_state_directory(&invocation->arena);
    if (!directory)
        return STATUS_OWN_FAILURE;
    struct rendezvous own = rendezvous_listen(APPROVERS_PLACE, NULL, APPROVER_SOCKET_TYPE);
    if (own.listener < 0) {
        print_failure("cannot listen for questions in", directory, -own.listener);
        return STATUS_OWN_FAILURE;
    }
    console_serve(own.listener, invocation->config.json);
    rendezvous_leave(&own);
    return 0;
}

const struct command command_approve = {
    .name = "approve",
    .operands = "",
    .details =
        "Under `run`, a call that matches [ask] waits for an answer: once, run (for this run),\n"
        "dir (this run, in the whole directory), always (which adds to the policy) or no.\n"
        "This serves all your runs, also later ones, until its input ends. If several are\n"
        "open, the first answer counts. With --json each question is a line with an id,\n"
        "and a line such as '3 once' answers it.\n\n"
        "Examples:\n"
        "  agentguard approve\n"
        "  echo once | agentguard approve --json\n",
    .shared_flags = JSON_FLAG,
    .main = approve_main,
};
