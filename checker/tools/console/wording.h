/* How the console words what is in an event. The results are not yet safe for the screen. */
#pragma once

#include "base/arena.h"
#include "tools/console/model.h"

/* The strings of an array, quoted as a shell would need them. */
const char *words_of(json_object *array, struct arena *arena);

/* Without the program's directory. */
const char *short_command(const char *line);

/* As that; and the run's own command, which its row shows, without its arguments. */
const char *command_within(const struct run *run, const char *line, struct arena *arena);

/* Relative to the run's workspace, or to ~. */
const char *short_path(const struct run *run, const char *path, struct arena *arena);

const char *run_command(const struct run *run, struct arena *arena);
const char *step_title(json_object *step, const char *command, struct arena *arena);
const char *step_changes(const struct run *run, json_object *step, struct arena *arena);
const char *host_name(json_object *host, struct arena *arena);
const char *cause_name(json_object *denial, struct arena *arena);

/* "1 step", "2 steps". */
const char *counted(int64_t count, const char *one, const char *many, struct arena *arena);
