/* Text: reading it, and taking one change out of it. */
#pragma once

#include "git/files.h"
#include "journal/read/changeset.h"

/* A file's bytes or a link's text. The error is -EFBIG, -EILSEQ if it is binary, or another. */
struct contents text_of(struct changeset *changeset, const struct version *version,
                        struct arena *arena);

/* `present` without the change from `before` to `after`; or an error, if it has changed there too.
 */
struct contents merge_away(struct changeset *changeset, const struct contents *present,
                           const struct version *before, const struct version *after);

void start_libgit2(void);
