/* What a run changed, in the order that a person wants to hear of it. */
#pragma once

#include "base/json.h"
#include "journal/read/changeset.h"

enum rank { RANK_SOURCE, RANK_IGNORED, RANK_REPOSITORY, RANK_COUNT };
enum rank rank_of(const char *path, unsigned flags);

/* From the workspace, if it lies there. */
const char *path_to_show(const struct changeset *changeset, const char *path);

struct changes {
    const struct changed_path **paths; /* by rank, and then by name */
    size_t count;
    size_t of_rank[RANK_COUNT], of_effect[EFFECT_COUNT];
};

/* `chosen` ends with NULL; an empty list, or NULL, chooses everything. */
struct changes changes_of(const struct changeset *changeset, const char *const *chosen);
struct changes changes_among(const struct changed_path *paths, size_t count,
                             const char *const *chosen, struct arena *arena);
bool is_chosen(const char *path, const char *const *chosen);

/* Takes the effect from each path that is as it was again, as after an undo. */
void pass_over_reverted(struct changeset *changeset);

/* "changes": at most `most` of them, each with its path and what happened to it. */
void json_changes(struct json *json, const struct changes *changes, size_t most);

/* "3 modified, 1 added" */
const char *changes_in_words(const struct changes *changes, struct arena *arena);
