/* A run's steps as a person sees them, so that every command agrees on which is the last. */
#pragma once

#include "journal/read/changes.h"

/* What each step changed, by its number. */
struct changes *changes_by_step(struct changeset *changeset);

/* A step that changed nothing is listed only if a checkpoint began it. */
static inline bool step_is_listed(const struct step *step, const struct changes *changes)
{
    return changes->count || step->flags & FLAG_CHECKPOINT;
}

/* Selects that step and all later ones. False, after saying why, if there is none. */
bool select_since(struct changeset *changeset, const char *step);

/* The headings of the journals that took back some of this run, oldest first. Ends with a NULL run.
 */
struct changeset *undos_of(const char *run, struct arena *arena);

/* Marks the changes that an earlier undo has taken back. */
void mark_undone(struct changeset *changeset);
bool step_is_undone(const struct changes *changes);

/* The fields that describe a step, with at most `most` of its changes. */
void json_step(struct json *json, const struct step *step, const struct changes *changes,
               size_t most);

/* NULL, or why a step cannot have this name. */
const char *why_not_a_step_name(const char *name);

/* Marks every other step's changes as undone, so that they count as somebody else's. */
void keep_only_first_step(struct changeset *changeset);
