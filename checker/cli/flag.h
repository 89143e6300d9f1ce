/* A flag, and the typed member that receives its value. */
#pragma once

#include "launch/config.h"

/* Stores `value`, which is NULL for a switch. Returns NULL, or what the flag takes instead. */
typedef const char *flag_parser(void *member, const char *value, struct arena *arena);

struct flag {
    const char *name;
    const char *argument; /* its name in the help, or NULL for a switch */
    const char *help;
    flag_parser *parse;
    size_t offset;
    bool in_config; /* rather than in the command's own options */
    char letter;
};

/* For a flag that may be repeated. */
struct word_list {
    const char **words;
    size_t count;
};

flag_parser parse_switch, parse_word, parse_repeated_word, parse_profile, parse_landlock_abi,
    parse_ask_timeout;

/* clang-format off */
#define PARSER_FOR(type, member) _Generic(((type *)0)->member, \
    bool: parse_switch, const char *: parse_word, struct word_list: parse_repeated_word)

/* These follow the help text in a flag's row. */
#define IN_OPTIONS(type, member) PARSER_FOR(type, member), offsetof(type, member), .in_config = false
#define IN_CONFIG_BY(parser, member) parser, offsetof(struct config, member), .in_config = true
#define IN_CONFIG(member) IN_CONFIG_BY(PARSER_FOR(struct config, member), member)

#define LANDLOCK_ABI_FLAG {"landlock-abi", "N", \
    "use no Landlock ABI newer than N, as an older kernel would", \
    IN_CONFIG_BY(parse_landlock_abi, landlock_abi)}
/* clang-format on */
