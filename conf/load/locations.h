/* Where things are: the user's home, agentguard's own files, and the workspace's repository. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* The value, or NULL when it is unset or empty. Not getenv, which some programs replace. */
const char *variable(const char *name);
bool variable_is_on(const char *name);

/* $HOME, else the user's entry in /etc/passwd, else NULL. So may the next be. */
const char *home_directory(struct arena *arena);
const char *user_policy_path(struct arena *arena);

/* Logs and approval sockets. Under /var/tmp for a user whose home cannot be written. */
const char *state_directory(struct arena *arena);

/* The journals of runs, within that. */
#define UNDO_DIRECTORY_NAME "undo"
const char *undo_directory(struct arena *arena);

#define SYSTEM_POLICY_PATH "/etc/agentguard/policy.ini"

/* The policy file used when none is named, or NULL for the built-in default. */
const char *standing_policy_path(struct arena *arena);

char *join_path(struct arena *arena, const char *directory, const char *name);
char *directory_of(struct arena *arena, const char *path);

/* The path with every symlink resolved, as far as it exists. NULL if that fails. */
const char *real_path(struct arena *arena, const char *path);

/* `name`, from the directory that holds `file`. A real path, as far as it can be resolved. */
const char *resolve_beside(struct arena *arena, const char *file, const char *name);

/* Where the agentguard executable at `program` keeps its other executables. */
const char *companion_directory(struct arena *arena, const char *program);

/* The git directory outside the workspace, if that is a linked worktree or a submodule. */
const char *linked_repository(struct arena *arena, const char *workspace);
