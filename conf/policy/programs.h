/*
 * What [programs] says about a program, which is known by its name. Any program can take any name,
 * so no boundary may rest on this. Each role is one rule: its key, and then a list of names.
 */
#pragma once

#include "path/resolve.h"
#include "policy/policy.h"

/* conf/profiles/programs.ini explains each. */
enum role {
    ROLE_COPIER,
    ROLE_MOVER,
    ROLE_SHELL,
    ROLE_GIT,
    ROLE_CHECKOUT,
    ROLE_INTERPRETER,
    ROLE_RESOLVER,
    ROLE_PROCESS_LISTER,
    ROLE_HOME_RECORD,
    ROLE_INODE_CHECKER,
    ROLE_VENV_PROGRAM,
    ROLE_PORT, /* from here on, each name is followed by `:VALUE` */
    ROLE_PROFILE,
    ROLE_WRAPPER,
    ROLE_HOOK_SETTINGS, /* only the loader needs this one, so it is no rule */
    ROLE_INERT,         /* no key of [programs]: all of [inert] */
    ROLE_COUNT,
};

extern const char *const role_keys[ROLE_COUNT];

/*
 * `list` holds words, each after one space. Returns the end of the last pattern that matches
 * `name`, where any `:VALUE` starts. NULL if there is none, or if a `!PATTERN` matches.
 */
const char *find_program(const char *list, const char *name);

const char *names_in_role(const struct policy *policy, enum role role);

/* As find_program, in the policy's list for that role. `program` may be a path. */
const char *program_in_role(const struct policy *policy, const char *program, enum role role);

/* Goes by the file that the caller is running. */
bool caller_has_role(const struct policy *policy, const struct caller *caller, enum role role);
