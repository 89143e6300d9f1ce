/* One command under the checker, from its start to the end of its last descendant. */
#pragma once

#include "launch/plan.h"

/* `plan` is loaded but not committed. Returns the exit status, unless it ends by CMD's signal. */
int session_run(struct plan *plan);
