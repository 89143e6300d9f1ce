/* A compiled policy: variables expanded, paths resolved, rules indexed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "policy/limits.h"

enum { MAX_LINE_BYTES = 8192, MAX_SOURCES = 128 };

/* What a rule is about. A call requests only those that action_is_of_call accepts. */
enum action {
    ACTION_READ,
    ACTION_WRITE,
    ACTION_EXEC,
    ACTION_CONNECT,
    ACTION_LISTEN,
    ACTION_HTTP, /* only the gateway sees these requests */
    ACTION_SECRET,
    ACTION_ENV,
    ACTION_COMMAND,
    ACTION_LIST,    /* a call that it allows is recorded as a read */
    ACTION_QUIET,   /* written in [deny], but kept as an allow rule, since it restricts nothing */
    ACTION_JOURNAL, /* likewise: what it covers is never journaled */
    ACTION_TRACKED, /* a work tree that git may list, and read as far as its repository holds it */
    ACTION_CREATE,  /* a directory in which what the runs make is theirs; see made.h */
    ACTION_PROGRAM, /* all of [programs] for one role; see programs.h */
    ACTION_COUNT,
};

/* The room that an action has in a set of rule kinds, and in a serialized rule. */
enum { ACTION_SLOTS = 16 };
_Static_assert((int)ACTION_COUNT < ACTION_SLOTS, "the last slot is for blank rules");

/*
 * SECTION_PROTECT holds agentguard's own files: its `read` and `exec` keep them usable, its `list`
 * hides them, and the rest forbids. No policy can add to it or make an exception.
 */
enum section { SECTION_ALLOW, SECTION_ASK, SECTION_DENY, SECTION_PROTECT, SECTION_COUNT };

static inline bool action_is_on_file(enum action action)
{
    return action == ACTION_READ || action == ACTION_WRITE || action == ACTION_EXEC;
}

static inline bool action_is_on_socket(enum action action)
{
    return action == ACTION_CONNECT || action == ACTION_LISTEN;
}

/* True for the actions that a call can request. */
static inline bool action_is_of_call(enum action action)
{
    return action_is_on_file(action) || action_is_on_socket(action);
}

/* An ask may end in a yes. */
static inline bool section_may_grant(enum section section)
{
    return section == SECTION_ALLOW || section == SECTION_ASK;
}

enum rule_flag {
    RULE_EXCEPTION = 1,  /* written with `!` */
    RULE_PATH = 2,       /* a file or a Unix socket path */
    RULE_EXISTING = 4,   /* holds only in directories older than the launch */
    RULE_BLANK = 8,      /* a denial of reading, written `blank`: a plain read gets a stand-in */
    RULE_ABOVE = 16,     /* lists the directories above its path */
    RULE_INHERITED = 32, /* an exception only to the rules that start above its path */
    RULE_IMPLIED = 64,   /* a connect rule that was made from an http rule */

    /* No rule can be two of these, so they share the last bit. */
    RULE_UNSET = 128,   /* a secret whose variable was not set at launch */
    RULE_SOFT = 128,    /* a denial from [soft-deny] */
    RULE_SCRATCH = 128, /* a grant of writing, written `scratch` */
    RULE_SHADOW = 128,  /* a question about writing, written `shadow`; see shadow.h */
};

struct rule {
    /* For a path: a literal part ("" for the root), then any wildcard components. */
    const char *pattern;
    uint32_t line;
    uint32_t key;  /* what the index files a path under; else its place in `addresses`, from 1 */
    uint16_t next; /* in its chain of the index, counted from 1 */
    uint16_t literal_length;
    uint8_t source;
    uint8_t section;
    uint8_t action;
    uint8_t flags;
};

/* Lifts the rules' verdict on a file that it takes for one that the runs made; see made.h. */
struct policy;
typedef struct verdict made_test(const struct policy *policy, enum action action, const char *path,
                                 struct verdict verdict);

struct policy {
    struct rule *rules;
    size_t rule_count;
    const char **sources; /* file names, and "profile:NAME" */
    size_t source_count;
    size_t trusted_sources; /* how many of the first a trusted digest covers; not serialized */
    const char *workspace;
    const char *private_tmp;                   /* NULL unless the policy asks for one */
    const char *private_home, *real_home;      /* resolved; both NULL unless the run has its own */
    const char *system_path, *shadowing_names; /* for `shadow` rules; see shadow.h */
    /* These two are not serialized. */
    const char *proxy;           /* or NULL */
    const char *trust_directory; /* for the gateway's certificates; NULL if it opens no TLS */
    made_test *made_test;        /* optional; the broker and learn set it */
    bool ask_unlisted;
    bool withholds_workspace; /* a grant of it was left out, as too wide; not serialized */
    bool explains_to_process, explains_to_terminal; /* `explain`; the second is not serialized */
    int64_t launched;                               /* nanoseconds since the epoch */

    /* Only the launch needs these, so they are not serialized. */
    struct amount limits[LIMIT_COUNT];
    struct variable_setting *variables;
    size_t variable_count;
    struct gateway_lines *gateway_lines;
    const struct home_plan *home_plan; /* NULL without a private home */

    uint16_t *chains;
    size_t chain_mask;
    uint16_t other_rules; /* the chain of rules that are not paths */
    struct address_pattern *addresses;
    size_t address_count;
};

static inline const char *rule_wildcards(const struct rule *rule)
{
    return rule->pattern + rule->literal_length;
}

/* True for a rule that takes something away: a deny, an ask, or an exception to an allow. */
static inline bool rule_restricts(const struct rule *rule)
{
    return (rule->section == SECTION_ALLOW) == ((rule->flags & RULE_EXCEPTION) != 0);
}

static inline bool rule_is_soft(const struct rule *rule)
{
    return rule->section == SECTION_DENY && rule->flags & RULE_SOFT;
}

static inline bool rule_is_scratch(const struct rule *rule)
{
    return rule->section == SECTION_ALLOW && rule->action == ACTION_WRITE &&
           rule->flags & RULE_SCRATCH;
}

static inline bool rule_is_shadow(const struct rule *rule)
{
    return rule->section == SECTION_ASK && rule->action == ACTION_WRITE &&
           rule->flags & RULE_SHADOW;
}

#define BLANK_KEY "blank"
#define SHADOW_KEY "shadow"

/* True if one path rule's literal part lies within the other's. */
bool rules_overlap(const struct rule *a, const struct rule *b);

/* If `path` lies within the rule's literal part, the rest of it; otherwise NULL. */
const char *rule_remainder(const struct rule *rule, const char *path);

/* True if a path rule matches `path` or one of its ancestors. */
bool rule_covers(const struct rule *rule, const char *path);

/* The position of `name` in `names`, ignoring case, or -1. */
int name_position(const char *name, const char *const *names, size_t count);
