/* A run's undo journal, from its start to the list of what changed. */
#pragma once

#include "journal/read/changes.h"
#include "journal/write/journal.h"
#include "notify/supervisor.h"

/* NULL if the policy turns undo off. */
struct journal *journaling_start(const struct startup *startup,
                                 const struct supervisor *supervisor);

struct run_changes {
    struct changeset changeset;
    struct changes changes;
};

/* Once the tree has ended: finishes the journal, logs what changed, and prunes old journals. */
void journaling_finish(struct run_changes *result, const struct supervisor *supervisor,
                       struct arena *arena);

/* In the subreaper, in case the supervisor was killed before it could. */
void journaling_finish_orphan(const char *run, struct arena *arena);
