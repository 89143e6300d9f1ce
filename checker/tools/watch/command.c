#include "cli/command.h"
#include "launch/startup.h"
#include "tools/console/console.h"
#include "tools/watch/relay.h"
#include "util/output.h"
#include "util/own_files.h"

static int watch_main(struct invocation *invocation)
{
    if (invocation->operand_count)
        return usage_error(invocation->command,
                           "watch takes only options: it covers all your runs");
    if (inside_guarded_tree()) {
        say("a guarded command cannot watch runs; use another terminal");
        return STATUS_OWN_FAILURE;
    }
    if (!make_state_directory(&invocation->arena))
        return STATUS_OWN_FAILURE;
    return invocation->config.json ? relay_events() : console_run();
}

const struct command command_watch = {
    .name = "watch",
    .operands = "",
    .details =
        "Shows all your runs as they go, also later ones: each one's current command, steps,\n"
        "hosts, denials and questions, and under `check` the calls that escape the hooks.\n"
        "One key answers, allows, shows or takes back a step, pauses or ends; ? lists them.\n"
        "With --json it prints one event a line, and answers nothing. Closing it harms no run.\n\n"
        "Examples:\n"
        "  agentguard watch\n"
        "  agentguard watch --json | grep '\"denial\"'\n",
    .shared_flags = JSON_FLAG,
    .main = watch_main,
};
