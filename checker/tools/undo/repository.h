/* Later commits, branches and staged files may rest on objects that the run added. */
#pragma once

#include "tools/undo/steps.h"

/* In a git repository where anything newer than the run will remain, no object is removed. One that
 * the run itself made is left whole. */
void spare_used_repositories(const struct changeset *changeset, struct step *steps);
