#include "cli/catalog.h"
#include "cli/command.h"
#include "util/format.h"

void print_command_help(FILE *stream, const struct command *command)
{
    const struct flag *flags[MAX_FLAGS];
    size_t count = list_flags(command, flags);
    fprintf(stream, "Usage: agentguard %s [OPTIONS] %s\n\n%s\nOptions:\n", command->name,
            command->operands ? command->operands : "", command->details);
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = flags[i];
        char name[64], letter[] = {'-', flag->letter, ',', '\0'};
        snprintf(name, sizeof name, "--%s %s", flag->name, flag->argument ? flag->argument : "");
        fprintf(stream, "  %-3s %-20s %s\n", flag->letter ? letter : "", name, flag->help);
    }
}

void print_agent_help(FILE *stream, const struct agent *agent)
{
    fprintf(stream,
            "Usage: agentguard %s [ARGS...]\n\n"
            "Starts %s under `run`, with the project's policy and the profile %s.\n"
            "Where no policy is bound, it first does what `init` does. Every argument goes to the\n"
            "agent, --help too. The exit status is as for `run`.\n",
            agent->command, agent->command, agent->profile);
}

/* Completion and the man page take every line of this shape before "Examples:" for a command. */
static void print_entry(FILE *stream, const char *name, const char *summary)
{
    fprintf(stream, "  %-11s %s\n", name, summary);
}

static void print_agents(FILE *stream)
{
    struct arena arena = {0};
    fputs("\nStart an agent in this project:\n", stream);
    for (const struct agent *agent = agents_list(&arena); agent; agent = agent->next)
        print_entry(stream, agent->command,
                    arena_format(&arena, "under run, with the profile %s", agent->profile));
    arena_free(&arena);
}

static void print_task(FILE *stream, enum task task)
{
    static const char *const headings[TASK_COUNT] = {
        [TASK_WORK] = "Run a command, and steer it",
        [TASK_REVIEW] = "Review a run, and take it back",
        [TASK_POLICY] = "Set up a project and its policy",
        [TASK_STUDY] = "Study and test sandboxes",
    };
    fprintf(stream, "\n%s:\n", headings[task]);
    for (size_t i = 0; i < catalog_count; i++)
        if (catalog[i].task == task)
            print_entry(stream, catalog[i].name, catalog[i].summary);
}

void print_overview(FILE *stream)
{
    fputs("agentguard confines a coding agent, or any command, to one allowlist.\n\n"
          "Usage: agentguard AGENT [ARGS...]\n"
          "       agentguard COMMAND [OPTIONS]\n",
          stream);
    print_agents(stream);
    for (enum task task = 0; task < TASK_COUNT; task++)
        print_task(stream, task);
    fputs("\nExamples:\n"
          "  agentguard claude                   an agent, confined to this project\n"
          "  agentguard run -- bash              a shell confined to this directory\n"
          "  agentguard check -- make            what would get past the hooks?\n"
          "  agentguard why read ~/.ssh/config   which rule decides?\n"
          "  LD_PRELOAD=libagentguard.so bash    the hooks alone\n\n"
          "'agentguard COMMAND --help' says more; 'agentguard --version' gives the version.\n",
          stream);
}
