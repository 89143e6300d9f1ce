#include <errno.h>
#include <stdlib.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "cli/command.h"
#include "launch/startup.h"
#include "syscalls/hook_message.h"
#include "tools/runs/project.h"
#include "tools/undo/steps.h"
#include "util/format.h"
#include "util/output.h"

/* The newest of those whose workspace lies deepest around the current directory. */
static const char *live_run_here(struct arena *arena)
{
    char workspace[LIVE_MESSAGE_SIZE + 1];
    const char *here = current_place(arena), *found = NULL;
    size_t depth = 0;
    for (const char **id = live_run_ids(arena); here && *id; id++) {
        SCOPED int connection = live_run_ask(*id, LIVE_RUN_WORKSPACE, workspace);
        if (connection < 0 || !path_within(here, workspace) || strlen(workspace) < depth ||
            (found && strlen(workspace) == depth && strcmp(*id, found) < 0))
            continue;
        found = *id;
        depth = strlen(workspace);
    }
    return found;
}

static long ask_from_outside(const char *name, struct arena *arena)
{
    char answer[LIVE_MESSAGE_SIZE + 1];
    const char *run = live_run_here(arena);
    SCOPED int connection =
        run ? live_run_ask(run, arena_format(arena, LIVE_RUN_CHECKPOINT "%s", name), answer)
            : -ESRCH;
    return connection < 0 ? -ESRCH : strtol(answer, NULL, 10);
}

static int checkpoint_main(struct invocation *invocation)
{
    const char *name = invocation->operand_count ? invocation->operands[0] : "";
    const char *mistake = invocation->operand_count > 1 ? "a name is one argument; put it in quotes"
                                                        : why_not_a_step_name(name);
    if (mistake)
        return usage_error(invocation->command, "%s", mistake);
    long step;
    /* Where no supervisor traps the call, the kernel does not know it. */
    while ((step = sys_call(SYS_prctl, CHECKPOINT_OPTION, name)) == -EINTR)
        continue;
    if (step == -EINVAL)
        step = inside_guarded_tree() ? -ESRCH : ask_from_outside(name, &invocation->arena);
    if (step == -ESRCH)
        say("no `agentguard run` is live in this project, or it is stopped");
    else if (step < 0)
        say("cannot begin a step: %s", step == -ENOTSUP  ? "the policy turns undo off"
                                       : step == -EDQUOT ? "the run has had a million"
                                                         : strerror((int)-step));
    return step < 0 ? STATUS_OWN_FAILURE : 0;
}

const struct command command_checkpoint = {
    .name = "checkpoint",
    .operands = "[NAME]",
    .details =
        "Ends the current step of the project's live run, and gives the next one NAME. It works\n"
        "inside the run and outside, and prints nothing, so that an agent's hook can call it.\n\n"
        "Examples:\n"
        "  agentguard checkpoint refactor\n"
        "  agentguard undo --since refactor\n",
    .main = checkpoint_main,
};
