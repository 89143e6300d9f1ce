#include <errno.h>

#include "cli/command.h"
#include "cli/output.h"
#include "load/suggest.h"

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static int reject_command(const char *word)
{
    const char *names[command_count];
    for (size_t i = 0; i < command_count; i++)
        names[i] = commands[i]->name;
    const char *nearest = nearest_word(word, names, command_count);
    if (word[0] == '-')
        return usage_error(NULL, "the command comes first, as in 'agentguard run %s ...'", word);
    if (nearest)
        return usage_error(NULL, "unknown command '%s'; did you mean '%s'?", word, nearest);
    return usage_error(NULL, "unknown command '%s'", word);
}

static int print_help(const char *topic)
{
    const struct command *command = topic ? find_command(topic) : NULL;
    if (topic && !command)
        return reject_command(topic);
    if (command)
        print_command_help(stdout, command);
    else
        print_overview(stdout);
    return 0;
}

static int dispatch(int argc, char **argv)
{
    static struct invocation invocation;
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return print_help(argv[2]);
    if (strcmp(word, "--version") == 0) {
        bool json = argv[2] && strcmp(argv[2], "--json") == 0;
        puts(json ? "{\"v\":1,\"version\":\"" AGENTGUARD_VERSION "\"}"
                  : "agentguard " AGENTGUARD_VERSION);
        return 0;
    }
    const struct command *command = find_command(word);
    if (!command)
        return reject_command(word);
    parse_invocation(&invocation, command, argc - 1, argv + 1);
    return command->main(&invocation);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_OWN_FAILURE;
    }
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write the output: %s", strerror(errno));
    return STATUS_OWN_FAILURE;
}
