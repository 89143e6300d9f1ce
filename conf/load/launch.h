/* Making a launch. */
#pragma once

#include "frozen/launch.h"
#include "load/load.h"

extern const char *const layer_names[LAYER_COUNT];

/* Sorts by time, and is safe in a file name. */
const char *launch_new_id(struct arena *arena);

/* Its random part, by which a person can name the run. */
const char *launch_short_id(const char *id);

/*
 * Loads the policy of a launch whose other fields are set, from its project unless the options name
 * one, and protects agentguard's own files in it. `program` is the agentguard executable, or NULL.
 * Creates nothing but a cache. False after an error.
 */
bool launch_load(struct launch *launch, struct load_options options, const char *program,
                 struct arena *arena);

/* Denies what only the gateway could allow, and says so. launch_load does it for the hook layers.
 */
void launch_without_gateway(struct launch *launch, struct arena *arena);

/* Says so if the current directory was too wide to be granted as the workspace. */
void launch_tell_of_workspace(const struct launch *launch);

/* Creates the log and any private temporary directory. False after printing the cause. */
bool launch_create_files(const struct launch *launch);

/* One line on stderr, in which `name` stays plain text. */
void print_notice(const char *before, const char *name, const char *after);

/* Prints "agentguard: WHAT PATH: CAUSE". */
void print_failure(const char *what, const char *path, int error);

/* False, after saying why, if the policy has a limit and the layer has no supervisor to keep it. */
bool launch_keeps_limits(const struct launch *launch);
