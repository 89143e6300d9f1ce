#pragma once

#include "journal/changeset.h"

/*
 * A file with several names may live on under one that the run never used. That name is added to
 * the changeset, so that its bytes are put back and the other names can join it again.
 */
void add_other_links(struct changeset *changeset);
