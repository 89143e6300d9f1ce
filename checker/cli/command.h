/* A command describes itself, and the parser, the help and the suggestions all follow from that. */
#pragma once

#include <stdio.h>

#include "engine/status.h"
#include "load/load.h"

struct flag {
    const char *name;
    const char *argument; /* its name in the help, or NULL for a switch */
    const char *help;
    char letter;
};

/* Sets of flags that several commands share. */
enum shared_flags {
    POLICY_FLAGS = 1, /* --policy, --profile, --workspace */
    LOG_FLAGS = 2,    /* --log, --log-all, --quiet */
    JSON_FLAG = 4,
};

enum { MAX_OWN_FLAGS = 12, MAX_PROFILES = 64 };

struct invocation {
    const struct command *command;
    struct load_options load;
    const char *log;
    bool log_all, quiet, json;
    char **operands; /* ends with NULL */
    size_t operand_count;
    struct arena arena;

    const char *own_values[MAX_OWN_FLAGS];
    const char *profiles[MAX_PROFILES];
};

struct command {
    const char *name;
    int rank;             /* its place in the help */
    const char *operands; /* as the usage line shows them; "-- CMD..." ends the options early */
    const char *summary;
    const char *details; /* paragraphs and examples, ending in a newline */
    unsigned shared_flags;
    struct flag flags[MAX_OWN_FLAGS];
    int (*main)(struct invocation *invocation);
};

extern const struct command *const commands[];
extern const size_t command_count;

/* The value of one of the command's own flags: "" for a switch, NULL if it was not given. */
const char *flag_value(const struct invocation *invocation, const char *name);

/* Ends the process after --help or a mistake. */
void parse_invocation(struct invocation *invocation, const struct command *command, int argc,
                      char **argv);

/* Prints the mistake and where to find help. Returns STATUS_OWN_FAILURE. */
__attribute__((format(printf, 2, 3))) int usage_error(const struct command *command,
                                                      const char *format, ...);

/* All of a command's flags, shared and own. Returns their number. */
size_t list_flags(const struct command *command, const struct flag *flags[2 * MAX_OWN_FLAGS]);

void print_command_help(FILE *stream, const struct command *command);
void print_overview(FILE *stream);
