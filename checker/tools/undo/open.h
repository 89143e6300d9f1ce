/* From a command line to the selected steps of a run, which holds still if it is live. */
#pragma once

#include "journal/read/changeset.h"
#include "tools/runs/runs.h"

struct run_choice {
    const char *run, *since; /* or NULL */
    bool to_undo, force;
};

struct opened_run {
    struct changeset changeset; /* its `run` is NULL if the run changed nothing */
    const char **chosen;        /* the operands as resolved paths, ending with NULL */
    bool live;
    int hold;
};

/* Returns 0, or an exit status after saying why. */
int open_run(struct opened_run *opened, const struct run_choice *choice,
             struct invocation *invocation);

/* Lets a live run go on. Ending the process does so too. */
void release_run(struct opened_run *opened);
