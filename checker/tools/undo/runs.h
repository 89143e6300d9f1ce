/* The runs that are on record, by their logs and their journals. */
#pragma once

#include "cli/command.h"
#include "journal/changeset.h"

struct known_run {
    const char *id, *layer, *workspace, *command; /* an undo's layer is "undo" */
    int64_t status;                               /* -1 if unknown */
    bool live, journaled, in_project;
    struct ending ending;
};

/* This project's first, and the newest first. Ends with a NULL id. */
const struct known_run *known_runs(struct arena *arena);

/*
 * Reads the journal of the run with `wanted` in its id, or else of the project's last. Returns 0
 * with changeset->run set, unless the run changed nothing; or an exit status, after saying why.
 */
int open_changeset(struct changeset *changeset, const char *wanted, bool to_change,
                   struct arena *arena);

/* The operands as resolved paths, ending with NULL. NULL, after saying why, if one is not the
 * run's. */
const char **chosen_paths(const struct changeset *changeset, struct invocation *invocation);
