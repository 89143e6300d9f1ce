/* `agentguard AGENT ARGS...` works out a command line for `run`, and then becomes that. */
#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "launch/startup.h"
#include "load/launch.h"
#include "load/loader.h"
#include "load/locations.h"
#include "load/project.h"
#include "tools/agent/servers.h"
#include "tools/init/unasked.h"
#include "util/format.h"
#include "util/own_files.h"
#include "util/say.h"

/* `run` will give any notice, so this speaks only of a policy that does not load. */
static bool load(struct launch *launch, struct invocation *invocation, const struct agent *agent)
{
    struct config config = invocation->config;
    config.load.profiles = &agent->profile;
    config.load.profile_count = 1;
    config.load.diagnose = ignore_diagnostic;
    if (load_for_inspection(launch, &config, &invocation->arena))
        return true;
    config.load.diagnose = NULL;
    return load_for_inspection(launch, &config, &invocation->arena);
}

static int tell_of_absence(const struct agent *agent, const struct finder *finder)
{
    if (finder->passed_over)
        say("the only %s is %s, where a guarded command could have put it; install it outside the "
            "project",
            agent->command, finder->passed_over);
    else
        say("%s is not installed: it is neither on PATH nor where its installers put it",
            agent->command);
    return STATUS_NOT_FOUND;
}

static void add_all(struct words *words, const char *const *more, struct arena *arena)
{
    for (; more && *more; more++)
        words_add(words, *more, arena);
}

static int become_run(struct invocation *invocation, const struct agent *agent,
                      const struct words *options, const struct words *command)
{
    struct arena *arena = &invocation->arena;
    const char *program = own_program(arena);
    struct words line = {0};
    add_all(&line, (const char *[]){program, "run", "--profile", agent->profile, NULL}, arena);
    add_all(&line, options->list, arena);
    words_add(&line, "--", arena);
    add_all(&line, command->list, arena);
    for (const struct agent_value *each = agent->arguments; each; each = each->next)
        words_add(&line, each->text, arena);
    const char **argv = arena_take(arena, (line.count + invocation->operand_count) * sizeof *argv);
    memcpy(mempcpy(argv, line.list, line.count * sizeof *argv), invocation->operands + 1,
           invocation->operand_count * sizeof *argv);
    execv(program, (char **)argv);
    say("cannot run %s: %s", program, strerror(errno));
    return STATUS_OWN_FAILURE;
}

/* An earlier launch may have bound a directory of repositories, with nobody meaning to. */
static void tell_of_wide_workspace(const struct policy *policy, struct arena *arena)
{
    const char *here = real_path(arena, "."), *top = here ? repository_top(here, arena) : NULL;
    if (top && strcmp(top, policy->workspace) != 0 && path_within(top, policy->workspace) &&
        !repository_top(policy->workspace, arena))
        say("the workspace is all of %s; `agentguard init` in %s would narrow it to that",
            policy->workspace, top);
}

static int agent_main(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    const struct agent *agent = agent_named(invocation->operands[0], arena);
    struct launch launch;
    if (!agent || refuses_to_nest() || !load(&launch, invocation, agent))
        return STATUS_OWN_FAILURE;
    struct finder finder = {.policy = &launch.policy, .places = agent->places, .arena = arena};
    const char *program = find_installed(&finder, agent->command, NULL);
    if (!program)
        return tell_of_absence(agent, &finder);
    if (finder.passed_over && !invocation->config.quiet)
        say("a guarded command could have put %s there, so %s runs in its place",
            finder.passed_over, program);
    struct words command = {0};
    if (!add_interpreter(&command, &finder, program))
        return STATUS_NOT_FOUND;
    words_add(&command, program, arena);
    if (init_is_due(&invocation->config, arena) &&
        !(init_unasked(&invocation->config, arena) && load(&launch, invocation, agent)))
        return STATUS_OWN_FAILURE;
    if (!invocation->config.quiet)
        tell_of_wide_workspace(&launch.policy, arena);
    struct needs needs = {.finder = &finder};
    needs_add_program(&needs, program);
    needs_add_servers(&needs);
    return become_run(invocation, agent, &needs.options, &command);
}

const struct command command_agent = {
    .name = AGENT_COMMAND_NAME,
    .takes_no_options = true,
    .main = agent_main,
};
