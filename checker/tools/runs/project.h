/* A project is a directory, whatever it is called now, and not whatever has its path. */
#pragma once

#include "tools/runs/runs.h"

/* The project is the deepest of the runs' workspaces that holds the current directory. */
void mark_project(struct known_run *runs, size_t count, struct arena *arena);

/* Whether the directory, in this state, is the one that the run worked in. */
bool is_workspace_of(const struct known_run *run, const char *path, const struct file_state *state);

/* The current directory, or the workspace that the environment names. NULL if it has gone. */
const char *current_place(struct arena *arena);
