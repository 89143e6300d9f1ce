/* The plan of an undo: for each path, what has to be done to make it as it was. */
#pragma once

#include "journal/changeset.h"

enum step_action {
    STEP_NONE,
    STEP_ATTRIBUTES, /* and times */
    STEP_REWRITE,    /* the same inode gets its old bytes */
    STEP_REMOVE,
    STEP_RECREATE, /* whatever is there is removed first */
};

struct step {
    struct file_state now;
    enum step_action action;
    enum effect effect;   /* how it differs from what it was */
    const char *conflict; /* why it is left alone, or NULL */
    bool forced;          /* somebody else's change is lost with it */
    bool needs_force;
};

/* One for each of the changeset's paths, to which it may add some. */
struct step *plan_steps(struct changeset *changeset, const char *const *chosen, bool force);

/* Returns how many steps failed, each of which it has named. *undo_run is set if it changed
 * anything. */
size_t take_steps(struct changeset *changeset, struct step *steps, const char **undo_run);

static inline bool step_acts(const struct step *step)
{
    return step->action != STEP_NONE && !step->conflict;
}

static inline struct step *step_for(const struct changeset *changeset, struct step *steps,
                                    const char *path)
{
    const struct changed_path *found = changeset_find(changeset, path);
    return found ? &steps[found - changeset->paths] : NULL;
}
