/* A run's undo journal, from its start to the list of what changed. */
#pragma once

#include "audit/audit.h"
#include "journal/changes.h"

/* NULL if the policy turns undo off. */
struct journal *journaling_start(const struct startup *startup, const struct audit *audit);

struct run_changes {
    struct changeset changeset;
    struct changes changes;
};

/* Once the tree has ended: finishes the journal, logs what changed, and prunes old journals. */
void journaling_finish(struct run_changes *result, struct journal *journal,
                       const struct audit *audit, struct arena *arena);

/* In the subreaper, in case the supervisor was killed before it could. */
void journaling_finish_orphan(const char *run, struct arena *arena);
