#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/output.h"
#include "engine/sys.h"
#include "load/locations.h"
#include "load/suggest.h"

enum shared { POLICY, PROFILE, WORKSPACE, LOG, LOG_ALL, QUIET, JSON, HELP, SHARED_COUNT };
enum { FIRST_FLAG_CODE = 256, MAX_FLAGS = 2 * MAX_OWN_FLAGS };

static const struct flag shared[SHARED_COUNT] = {
    {"policy", "FILE", "the policy (default: yours, the system's, or the built-in one)", 0},
    {"profile", "NAME", "add a built-in profile to the policy; repeatable", 0},
    {"workspace", "DIR", "where relative paths start (default: the current directory)", 0},
    {"log", "FILE", "append the log here (default: a new file in the state directory)", 0},
    {"log-all", NULL, "log allowed reads too", 0},
    {"quiet", NULL, "print no denials and no summary", 'q'},
    {"json", NULL, "answer in JSON", 0},
    {"help", NULL, "show this help", 'h'},
};

static bool takes_shared(const struct command *command, enum shared which)
{
    static const unsigned sets[] = {POLICY_FLAGS, POLICY_FLAGS, POLICY_FLAGS, LOG_FLAGS,
                                    LOG_FLAGS,    LOG_FLAGS,    JSON_FLAG};
    return which == HELP || command->shared_flags & sets[which];
}

size_t list_flags(const struct command *command, const struct flag *flags[MAX_FLAGS])
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_OWN_FLAGS && command->flags[i].name; i++)
        flags[count++] = &command->flags[i];
    for (enum shared which = 0; which < SHARED_COUNT; which++)
        if (takes_shared(command, which))
            flags[count++] = &shared[which];
    return count;
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    const struct flag *flags = invocation->command->flags;
    for (size_t i = 0; i < MAX_OWN_FLAGS && flags[i].name; i++)
        if (strcmp(flags[i].name, name) == 0)
            return invocation->own_values[i];
    return NULL;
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

static void add_profile(struct invocation *invocation, const char *name)
{
    if (invocation->load.profile_count == MAX_PROFILES)
        exit(usage_error(invocation->command, "more than %d profiles", MAX_PROFILES));
    invocation->profiles[invocation->load.profile_count++] = name;
}

static void take_flag(struct invocation *invocation, const struct flag *flag, const char *value)
{
    const struct command *command = invocation->command;
    if (value && !value[0])
        exit(usage_error(command, "--%s needs a %s", flag->name, flag->argument));
    if (flag == &shared[HELP]) {
        print_command_help(stdout, command);
        exit(0);
    }
    invocation->log_all |= flag == &shared[LOG_ALL];
    invocation->quiet |= flag == &shared[QUIET];
    invocation->json |= flag == &shared[JSON];
    if (flag == &shared[POLICY])
        invocation->load.file = value;
    else if (flag == &shared[PROFILE])
        add_profile(invocation, value);
    else if (flag == &shared[WORKSPACE])
        invocation->load.workspace = value;
    else if (flag == &shared[LOG])
        invocation->log = value;
    for (size_t i = 0; i < MAX_OWN_FLAGS; i++)
        if (flag == &command->flags[i])
            invocation->own_values[i] = value ? value : "";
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

static void take_environment(struct invocation *invocation)
{
    invocation->load.file = variable("AGENTGUARD_POLICY");
    invocation->load.workspace = variable("AGENTGUARD_WORKSPACE");
    invocation->log = variable("AGENTGUARD_LOG");
    invocation->log_all = variable_is_on("AGENTGUARD_LOG_ALL");
    invocation->quiet = variable_is_on("AGENTGUARD_QUIET");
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
    invocation->load.profiles = invocation->profiles;
    take_environment(invocation);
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
