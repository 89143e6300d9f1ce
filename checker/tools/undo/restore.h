/* Carrying out a plan. Each change goes through a journal of its own, so that it can be undone. */
#pragma once

#include "tools/undo/plan.h"

/* What fails becomes a conflict. Returns the id of the undo's own run, or NULL if it has none. */
const char *carry_out(struct plan *plan);
