/* From INI files to a compiled policy. */
#pragma once

#include "policy/overview.h"
#include "policy/policy.h"
#include "policy/variable_setting.h"
#include "policy/wording.h"

enum {
    MAX_POLICY_BYTES = 1024 * 1024,
    MAX_RULES = 16384,
    MAX_PATTERN_BYTES = 512 * 1024, /* of all rules, once expanded */
    MAX_PROGRAM_BYTES = 4096,       /* of the names that have one role */
    MAX_INCLUDES = 1024,
    MAX_INCLUDE_DEPTH = 16,
};

enum { SHARED_DIGEST_SIZE = 65 };

/* A notice is a warning that a launch prints too. */
enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTICE };

struct diagnostic {
    enum severity severity;
    const char *source;
    unsigned line; /* 0 when it is about the whole source */
    const char *cause;
};

struct load_options {
    const char *file;           /* NULL: `shared` alone, the user's, the system's, or the default */
    const char *text;           /* read in place of the file, which then only lends its name */
    const char *shared;         /* a project's own file, which is read first; may be NULL */
    const char *trusted_digest; /* what it and its includes must hash to; NULL to find that out */
    char *shared_digest;        /* then receives it */
    const char *additions;      /* the user's own lines for that project; may be NULL */
    bool withholds_grants;      /* the files are another project's: only what restricts counts */
    const char *outermost_tree; /* set for a linked work tree: its project's that holds it, or it */
    const char *const *profiles;
    size_t profile_count;
    const char *allowed;             /* lines of [allow] from the command line; may be NULL */
    const char *run_file, *run_text; /* what was allowed for one live run; the text may be NULL */
    const char *endpoints;           /* lines of [allow] that an agent's own settings call for */
    bool without_gateway;            /* so an endpoint's keys are passed as they are */
    const char **exposed_key; /* optional: receives a key that plain HTTP keeps from being hidden */
    const char *workspace;    /* NULL: the current directory */
    bool takes_any_workspace; /* launch_load: even a current directory such as the home */
    bool withholds_workspace; /* no rule grants it as a whole; its denials hold */
    const char *executed_script, *shell_script; /* of a bare preload's first process; may be NULL */
    const char *private_tmp; /* what ${TMPDIR} becomes if the policy wants its own */
    bool real_home;          /* whatever the policy says: only `run` has a private one */
    bool searches_for_links; /* for those that wildcards deny, and for nested repositories */
    const char *const *protected_paths;
    size_t protected_count;
    const char *library;              /* stays readable whatever the policy says; may be NULL */
    const char *program, *companions; /* agentguard itself, and their directory; may be NULL */
    const char *state_directory;      /* its approval sockets stay out of reach; may be NULL */
    const char *trust_directory;      /* readable if the gateway needs it; may be NULL */
    /* NULL: errors and notices go to stderr, and warnings nowhere. */
    void (*diagnose)(void *context, const struct diagnostic *diagnostic);
    /* Optional: shown the bytes of each file and profile, as they are read. */
    void (*saw_source)(void *context, const char *text, size_t length);
    void *context;
};

/* False after any error. Uses no malloc, and all memory comes from the arena. */
bool policy_load(struct policy *policy, const struct load_options *options, struct arena *arena);

/* A `set` or `prepend` line needs no `env` rule, but a denial or a `secret` beats it. */
bool setting_applies(const struct policy *policy, const struct variable_setting *setting);

/* "SOURCE:LINE: cause", safe to print. */
void text_add_diagnostic(struct text *text, const struct diagnostic *diagnostic);
