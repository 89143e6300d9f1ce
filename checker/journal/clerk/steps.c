/*
 * Which step a change belongs to. Each command has a step of its own, which goes on beside later
 * ones while that command keeps writing. So a background writer cuts nobody else's step.
 */
#include "journal/clerk/steps.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "journal/clerk/command_line.h"
#include "journal/clerk/commands.h"

enum { MOST_STEPS = 1000000 };

struct step_counter {
    struct commands commands;
    const char *command; /* the run's own */
    uint32_t newest;
    uint32_t newest_with_command; /* less than that, until a checkpoint's step has a change */
    uint32_t first_open;          /* no burst goes on in an earlier one */
    struct process kept_busy[KEPT_CHOICES]; /* the command that each use of a choice counts for */
};

struct step_counter *step_counter_new(const struct clerk_options *options, struct arena *arena)
{
    struct step_counter *steps = arena_take(arena, sizeof *steps);
    steps->command = options->command;
    steps->commands.policy = options->policy;
    steps->commands.subreaper = options->subreaper;
    steps->commands.first = options->first;
    return steps;
}

static const char *command_of_process(const struct step_counter *steps, pid_t process,
                                      struct arena *arena)
{
    return describe_command(steps->commands.policy, process_arguments(process, arena), arena);
}

static uint32_t begin_step(struct step_counter *steps, const struct process *process,
                           struct journal_reply *reply, struct arena *arena)
{
    if (steps->newest >= MOST_STEPS)
        return steps->newest;
    steps->newest += steps->newest == steps->newest_with_command;
    steps->newest_with_command = steps->newest;
    reply->facts.begins_step = true;
    reply->facts.awaits_exec = process && process->only_forked ? process->pid : 0;
    reply->text =
        contents_of_text(process ? command_of_process(steps, process->pid, arena) : steps->command);
    return steps->newest;
}

static bool is_in_background(const struct step_counter *steps, const struct command_state *command)
{
    return !command->drives && command->step && command->step < steps->newest_with_command;
}

static void keep_busy(struct step_counter *steps, const struct query_facts *facts,
                      struct command_state *command)
{
    command->last_change = milliseconds_since_boot();
    steps->kept_busy[facts->place] = command->process;
}

/* Lines added to a log stay in the step that began it. When in doubt, it is not a log. */
static bool adds_to_log(struct step_counter *steps, const struct query_facts *facts,
                        struct reply_facts *reply)
{
    struct command_state *writer =
        facts->log_step ? command_in_step(&steps->commands, facts->process, facts->log_step) : NULL;
    if (!writer || (writer->drives &&
                    !(facts->traits & TRAIT_IGNORED && writer->process.pid == facts->process)))
        return false;
    bool is_steady = facts->traits & TRAIT_OFTEN_APPENDED &&
                     milliseconds_since_boot() - writer->last_change < QUIET_MS;
    if (is_steady && !writer->drives)
        keep_busy(steps, facts, writer);
    if (is_steady)
        reply->good_until = MIN(reply->good_until, writer->last_change + QUIET_MS);
    return is_steady || is_in_background(steps, writer);
}

static bool goes_on(const struct step_counter *steps, const struct command_state *command,
                    bool ignored)
{
    if ((ignored && is_in_background(steps, command)) ||
        (command->process.is_checkout && command->step))
        return true;
    return command->step && command->step >= steps->first_open &&
           milliseconds_since_boot() - command->last_change < QUIET_MS &&
           (!command->drives || command->step == steps->newest);
}

static uint32_t choose_step(struct step_counter *steps, const struct query_facts *facts,
                            struct journal_reply *reply, struct arena *arena)
{
    steps->kept_busy[facts->place] = (struct process){0};
    reply->facts.good_until = milliseconds_since_boot() + LINEAGE_GOOD_MS;
    if (facts->process && adds_to_log(steps, facts, &reply->facts))
        return facts->log_step;
    struct command_state *command =
        facts->process ? command_of(&steps->commands, facts->process) : NULL;
    if (!command)
        return steps->newest ? steps->newest : begin_step(steps, NULL, reply, arena);
    if (!goes_on(steps, command, facts->traits & TRAIT_IGNORED))
        command->step = begin_step(steps, &command->process, reply, arena);
    keep_busy(steps, facts, command);
    return command->step;
}

/* The person's own checkpoints outlast a command that has used up the steps. */
static struct reply_facts make_checkpoint(struct step_counter *steps, pid_t process)
{
    if (process && steps->newest >= MOST_STEPS)
        return (struct reply_facts){.number = -EDQUOT};
    if (process)
        mark_callers_as_drivers(&steps->commands, process);
    steps->first_open = ++steps->newest;
    return (struct reply_facts){.number = steps->newest, .begins_step = true};
}

/* Takes account of the changes for which the writer did not have to ask. */
static void catch_up(struct step_counter *steps, const int64_t last_used[KEPT_CHOICES])
{
    for (size_t place = 0; place < KEPT_CHOICES; place++) {
        const struct process *process = &steps->kept_busy[place];
        struct command_state *command =
            process->pid ? known_command(&steps->commands, process) : NULL;
        if (command)
            command->last_change = MAX(command->last_change, last_used[place]);
    }
}

uint32_t step_of_command(struct step_counter *steps, const struct process *process)
{
    const struct command_state *command = known_command(&steps->commands, process);
    return command ? command->step : 0;
}

struct journal_reply count_steps(struct step_counter *steps, const struct query_facts *facts,
                                 struct arena *arena)
{
    struct journal_reply reply = {0};
    catch_up(steps, facts->last_used);
    if (facts->kind == CLERK_CHECKPOINT)
        reply.facts = make_checkpoint(steps, facts->process);
    else if (facts->kind == CLERK_END_STEP)
        steps->first_open = steps->newest + (steps->newest == steps->newest_with_command);
    else if (facts->place < KEPT_CHOICES)
        reply.facts.number = choose_step(steps, facts, &reply, arena);
    return reply;
}
