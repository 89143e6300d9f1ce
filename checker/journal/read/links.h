/* A change made through one name of a file is a change to its other names too. */
#pragma once

#include "journal/read/changeset.h"

/* These add changes at the end, which spoils the order. */
void add_unrecorded_names(struct changeset *changeset);
void spread_over_links(struct changeset *changeset);
