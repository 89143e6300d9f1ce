#include <poll.h>
#include <signal.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "cli/command.h"
#include "tools/runs/live.h"
#include "util/output.h"
#include "util/stopped.h"

enum { LOOK_MS = 100 };

struct stop_flags {
    const char *run;
};

/* A supervisor that Ctrl-Z has suspended must run in order to end. */
static void await_end(int connection)
{
    pid_t supervisor = rendezvous_peer(connection);
    while (poll(&(struct pollfd){connection, POLLIN, 0}, 1, LOOK_MS) <= 0)
        if (supervisor > 0 && process_is_stopped(supervisor))
            kill(supervisor, SIGCONT);
}

static int stop_main(struct invocation *invocation)
{
    const struct stop_flags *flags = invocation->options;
    if (invocation->operand_count)
        return usage_error(invocation->command, "name the run with --run");
    const char *run = choose_live_run(flags->run, &invocation->arena);
    if (!run)
        return STATUS_OWN_FAILURE;
    SCOPED int connection = live_run_send(run, LIVE_RUN_STOP);
    if (connection < 0)
        return explain_silent_run(run, connection);
    await_end(connection);
    printf("run %s has ended\n", run);
    return 0;
}

const struct command command_stop = {
    .name = "stop",
    .operands = "",
    .details = "Ends the project's live run, and waits for that. Each of its processes gets\n"
               "SIGTERM, and those that are left after two seconds are killed. The log and the\n"
               "journal stay whole.\n\n"
               "Examples:\n"
               "  agentguard stop\n"
               "  agentguard stop --run 5be1c09a\n",
    .flags = {{"run", "ID", "the live run with this text in its id",
               IN_OPTIONS(struct stop_flags, run)}},
    .options_size = sizeof(struct stop_flags),
    .main = stop_main,
};
