#include "cli/output.h"
#include "launch/own_files.h"
#include "launch/plan.h"
#include "review/channel.h"
#include "review/desk.h"

static int approve_main(struct invocation *invocation)
{
    if (invocation->operand_count)
        return usage_error(invocation->command, "approve reads its answers from stdin");
    if (inside_guarded_tree()) {
        say("a guarded command cannot answer questions; run approve in another terminal");
        return STATUS_OWN_FAILURE;
    }
    const char *directory = make_state_directory(&invocation->arena);
    int listener = directory ? channel_listen(directory) : -1;
    if (listener < 0)
        return STATUS_OWN_FAILURE;
    puts(invocation->json ? "{\"v\":1,\"event\":\"ready\"}"
                          : "Waiting for questions from your runs. Ctrl-D ends this.");
    desk_serve(listener, invocation->json);
    return 0;
}

const struct command command_approve = {
    .name = "approve",
    .rank = 55,
    .operands = "",
    .summary = "answer, from a second terminal, the questions that your runs ask",
    .details =
        "Under `run`, a call that matches [ask] waits for an answer: once, run (for this run),\n"
        "always (which adds to the policy) or no. This serves all your runs, also later ones,\n"
        "until its input ends. With --json each question is a line with an id, and a line\n"
        "such as '3 once' answers it.\n\n"
        "Examples:\n"
        "  agentguard approve\n"
        "  echo once | agentguard approve --json\n",
    .shared_flags = JSON_FLAG,
    .main = approve_main,
};
