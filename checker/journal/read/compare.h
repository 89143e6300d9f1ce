/* Finding a version's bytes, and telling how two versions differ. */
#pragma once

#include "journal/read/index.h"

/* The path as it is now. Returns 0 or a negative errno. */
int version_now(struct changeset *changeset, const char *path, struct version *now);

/* Its bytes, or a negative errno: -ESTALE if they were kept, and have been written to since. */
int open_version(struct changeset *changeset, const struct version *version);

/* The path where bytes that were only moved now lie, or NULL. */
const char *holder_of(struct changeset *changeset, const struct version *version);

/* Type, and bytes or link text. */
bool same_content(struct changeset *changeset, struct version *a, struct version *b);
bool same_version(struct changeset *changeset, struct version *a, struct version *b);
enum effect compare_versions(struct changeset *changeset, struct version *before,
                             struct version *after);
