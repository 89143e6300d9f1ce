/* The live run that a command is meant for. */
#pragma once

#include "load/load.h"

/* The one with `wanted` in its id, or else the project's only one. NULL after saying why. */
const char *choose_live_run(const char *wanted, struct arena *arena);

/* Says why a run gave this negative errno, and returns the exit status. */
int explain_silent_run(const char *run, int error);

/* Moves to its workspace, where the options then load its policy. False after saying why. */
bool adopt_options_of_run(struct load_options *options, const char *run, struct arena *arena);
