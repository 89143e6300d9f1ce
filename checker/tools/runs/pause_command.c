#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "cli/command.h"
#include "tools/runs/live.h"
#include "util/output.h"

struct pause_flags {
    const char *run;
};

/* False if the run ended the pause. */
static bool await_line(int connection)
{
    struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {connection, POLLIN, 0}};
    char byte = 0;
    while (byte != '\n' && TEMP_FAILURE_RETRY(poll(waits, COUNT(waits), -1)) > 0)
        if (waits[1].revents || read(STDIN_FILENO, &byte, 1) <= 0)
            break;
    return !waits[1].revents;
}

static int pause_main(struct invocation *invocation)
{
    const struct pause_flags *flags = invocation->options;
    char answer[LIVE_MESSAGE_SIZE + 1];
    if (invocation->operand_count)
        return usage_error(invocation->command, "name the run with --run");
    const char *run = choose_live_run(flags->run, &invocation->arena);
    if (!run)
        return STATUS_OWN_FAILURE;
    SCOPED int connection = live_run_ask(run, LIVE_RUN_PAUSE, answer);
    if (connection < 0)
        return explain_silent_run(run, connection);
    puts(isatty(STDIN_FILENO) ? "paused; Enter lets the run go on" : "paused");
    fflush(stdout);
    if (!await_line(connection))
        say("the pause is over, since the run was asked to end");
    return 0;
}

const struct command command_pause = {
    .name = "pause",
    .operands = "",
    .details = "Stops every process of the project's live run, and prints `paused`. They go on\n"
               "when this command reads a line, or ends in any way. Meanwhile `diff` and `undo`\n"
               "work, and a time limit keeps running.\n\n"
               "Examples:\n"
               "  agentguard pause\n"
               "  sleep 60 | agentguard pause --run 5be1c09a\n",
    .flags = {{"run", "ID", "the live run with this text in its id",
               IN_OPTIONS(struct pause_flags, run)}},
    .options_size = sizeof(struct pause_flags),
    .main = pause_main,
};
