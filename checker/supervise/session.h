/* One command under the supervisor, from its start to the end of its last descendant. */
#pragma once

#include "launch/startup.h"

/* `startup` is loaded but not committed. Returns the exit status, unless it ends by CMD's signal.
 */
int session_run(struct startup *startup);
