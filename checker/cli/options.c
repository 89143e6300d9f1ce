#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "base/sys.h"
#include "cli/command.h"
#include "load/locations.h"
#include "util/output.h"

enum { FIRST_FLAG_CODE = 256 };

static const struct flag help_flag = {"help", NULL, "show this help", .letter = 'h'};

static const struct {
    enum shared_flags set;
    struct flag flag;
} shared[] = {
    {POLICY_FLAGS,
     {"policy", "FILE", "the policy (default: the project's, yours, the system's, or built in)",
      IN_CONFIG(load.file)}},
    {POLICY_FLAGS,
     {"profile", "NAME", "add a profile to the policy; repeatable",
      IN_CONFIG_BY(parse_profile, load)}},
    {POLICY_FLAGS,
     {"workspace", "DIR", "where relative paths start (default: the project, or this directory)",
      IN_CONFIG(load.workspace)}},
    {LOG_FLAGS,
     {"log", "FILE", "append the log here (default: a new file in the state directory)",
      IN_CONFIG(log)}},
    {LOG_FLAGS, {"log-all", NULL, "log allowed reads too", IN_CONFIG(log_all)}},
    {LOG_FLAGS,
     {"quiet", NULL, "print no denials and no summary", IN_CONFIG(quiet), .letter = 'q'}},
    {NOTIFY_FLAG,
     {"notify", "HOW", "call you by: terminal (the default), bell, off, or a program's name",
      IN_CONFIG(notify)}},
    {JSON_FLAG, {"json", NULL, "answer in JSON", IN_CONFIG(json)}},
};

size_t list_flags(const struct command *command, const struct flag *flags[MAX_FLAGS])
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_OWN_FLAGS && command->flags[i].name; i++)
        flags[count++] = &command->flags[i];
    for (size_t i = 0; i < COUNT(shared); i++)
        if (command->shared_flags & shared[i].set)
            flags[count++] = &shared[i].flag;
    flags[count++] = &help_flag;
    return count;
}

int usage_error(const struct command *command, const char *format, ...)
{
    char mistake[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mistake, sizeof mistake, format, arguments);
    va_end(arguments);
    say("%s", mistake);
    fprintf(stderr, "Try 'agentguard %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    return STATUS_OWN_FAILURE;
}

static void take_flag(struct invocation *invocation, const struct flag *flag, const char *value)
{
    const struct command *command = invocation->command;
    if (value && !value[0])
        exit(usage_error(command, "--%s needs %s %s", flag->name,
                         strchr("AEIO", flag->argument[0]) ? "an" : "a", flag->argument));
    if (flag == &help_flag) {
        print_command_help(stdout, command);
        exit(0);
    }
    char *holder = flag->in_config ? (char *)&invocation->config : invocation->options;
    const char *expected = flag->parse(holder + flag->offset, value, &invocation->arena);
    if (expected)
        exit(usage_error(command, "--%s takes %s, not '%s'", flag->name, expected, value));
}

static int reject_option(const struct command *command, const char *word)
{
    const struct flag *flags[MAX_FLAGS];
    const char *names[MAX_FLAGS];
    char name[64];
    size_t count = list_flags(command, flags);
    for (size_t i = 0; i < count; i++)
        names[i] = flags[i]->name;
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *nearest = nearest_word(name, names, count);
    if (nearest && strcmp(nearest, name) == 0)
        return usage_error(command, "--%s takes no value", name);
    if (nearest)
        return usage_error(command, "unknown option '%s'; did you mean '--%s'?", name, nearest);
    return usage_error(command, "%s has no option '%s'", command->name, name);
}

static void take_environment(struct config *config)
{
    config->load.file = variable("AGENTGUARD_POLICY");
    config->load.workspace = variable("AGENTGUARD_WORKSPACE");
    config->log = variable("AGENTGUARD_LOG");
    config->log_all = variable_is_on("AGENTGUARD_LOG_ALL");
    config->notify = variable("AGENTGUARD_NOTIFY");
    config->quiet = variable_is_on("AGENTGUARD_QUIET");
}

static void describe_to_getopt(const struct flag *const *flags, size_t count,
                               struct option *options, struct text *letters)
{
    for (size_t i = 0; i < count; i++) {
        int code = flags[i]->letter ? flags[i]->letter : FIRST_FLAG_CODE + (int)i;
        options[i] = (struct option){flags[i]->name, flags[i]->argument != NULL, NULL, code};
        if (flags[i]->letter) {
            text_add_char(letters, flags[i]->letter);
            text_add(letters, flags[i]->argument ? ":" : "");
        }
    }
}

void parse_invocation(struct invocation *invocation, const struct command *command, int argc,
                      char **argv)
{
    const struct flag *flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1] = {0};
    char letter_buffer[2 * MAX_FLAGS + 3];
    struct text letters = TEXT_OVER(letter_buffer);
    size_t count = list_flags(command, flags);
    text_add(&letters, command->operands && strstr(command->operands, "-- CMD") ? "+:" : ":");
    describe_to_getopt(flags, count, options, &letters);
    *invocation = (struct invocation){.command = command};
    invocation->options = arena_take(&invocation->arena, command->options_size);
    take_environment(&invocation->config);
    if (command->takes_no_options) {
        invocation->operands = argv;
        invocation->operand_count = (size_t)argc;
        return;
    }
    for (int code; (code = getopt_long(argc, argv, letters.data, options, NULL)) != -1;) {
        if (code == ':')
            exit(usage_error(command, "%s needs a value", argv[optind - 1]));
        if (code == '?')
            exit(reject_option(command, optopt && optopt < FIRST_FLAG_CODE
                                            ? (char[]){(char)optopt, '\0'}
                                            : argv[optind - 1]));
        for (size_t i = 0; i < count; i++)
            if (options[i].val == code)
                take_flag(invocation, flags[i], flags[i]->argument ? optarg : NULL);
    }
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
}
