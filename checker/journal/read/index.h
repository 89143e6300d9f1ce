/* Finding the other versions of a file, under whichever name. Each list is in order. */
#pragma once

#include "journal/read/changeset.h"

/* A file can have very many versions, and a project very many equal files. */
enum { MOST_CANDIDATES = 64 };

/* Call whenever the changes have moved. */
void index_versions(struct changeset *changeset);

struct versions versions_of_inode(const struct changeset *changeset,
                                  const struct file_state *state);

/* Those of its inode that lie near it. */
struct versions kin_of(const struct changeset *changeset, const struct version *version);

/* An earlier undo may have put a copy in a file's place, which only its bytes tell. */
struct versions versions_with_hash(struct changeset *changeset, uint64_t hash);

/* Its own, or the one that was taken when it was moved; or 0. */
uint64_t recorded_hash(const struct changeset *changeset, const struct version *version);

/* Whether the journal has ever seen the file with more than one name. */
bool is_linked(const struct changeset *changeset, const struct version *version);
