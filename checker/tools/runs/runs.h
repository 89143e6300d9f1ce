/* The runs that are on record, by their logs and their journals. */
#pragma once

#include "cli/command.h"
#include "journal/state.h"
#include "journal/store.h"

struct known_run {
    const char *id, *layer, *command;  /* an undo's layer is "undo" */
    const char *workspace;             /* where it is now, if it is this project's */
    const char *log;                   /* NULL unless that lies in the state directory */
    const struct file_state *identity; /* of the workspace, or NULL */
    const char *witness;               /* "", or the path in it that has that identity */
    int64_t began;
    int64_t status; /* -1 if unknown */
    bool live, journaled, in_project;
    struct ending ending;
};

/* This project's first, and the newest first. Ends with a NULL id. */
const struct known_run *known_runs(struct arena *arena);

/* The run with `wanted` in its id, or else the project's last `run`. NULL after saying why. */
const struct known_run *choose_run(const char *wanted, struct arena *arena);

/* True if its log shows that it went to its end with undo on, and changed nothing. */
bool run_changed_nothing(const struct known_run *run);
