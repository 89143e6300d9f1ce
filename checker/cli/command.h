/* A command describes itself, and the parser, the help and the suggestions all follow from that. */
#pragma once

#include <stdio.h>

#include "base/status.h"
#include "cli/agents.h"
#include "cli/flag.h"

/* Sets of flags that several commands share. */
enum shared_flags {
    POLICY_FLAGS = 1, /* --policy, --profile, --workspace */
    LOG_FLAGS = 2,    /* --log, --log-all, --quiet */
    JSON_FLAG = 4,
    NOTIFY_FLAG = 8,
};

enum { MAX_OWN_FLAGS = 20, MAX_FLAGS = MAX_OWN_FLAGS + 12 };

struct invocation {
    const struct command *command;
    struct config config;
    void *options;   /* the command's own structure, filled in by its flags */
    char **operands; /* ends with NULL */
    size_t operand_count;
    struct arena arena;
    int status; /* what the command returned */
};

struct command {
    const char *name;     /* it also has a row in cli/catalog.c */
    const char *operands; /* as the usage line shows them; "-- CMD..." ends the options early */
    const char *details;  /* paragraphs and examples, ending in a newline */
    unsigned shared_flags;
    struct flag flags[MAX_OWN_FLAGS];
    size_t options_size;
    bool takes_no_options; /* every word is an operand */
    int (*main)(struct invocation *invocation);
};

/* The name of the command that starts an agent. Its first operand is the word that was typed. */
#define AGENT_COMMAND_NAME "AGENT"

/* An executable's main. `commands` ends with NULL; any other is handed to the one that has it. */
int command_line_main(const struct command *const *commands, int argc, char **argv);

/* Ends the process after --help or a mistake. */
void parse_invocation(struct invocation *invocation, const struct command *command, int argc,
                      char **argv);

/* Prints the mistake and where to find help. Returns STATUS_OWN_FAILURE. */
__attribute__((format(printf, 2, 3))) int usage_error(const struct command *command,
                                                      const char *format, ...);

/* All of a command's flags, shared and own. Returns their number. */
size_t list_flags(const struct command *command, const struct flag *flags[MAX_FLAGS]);

void print_command_help(FILE *stream, const struct command *command);
void print_agent_help(FILE *stream, const struct agent *agent);
void print_overview(FILE *stream);
