/* The logs in the state directory, which are named by run and so sort by time. */
#pragma once

#include "base/arena.h"

enum { LOG_DAYS_KEPT = 30, LOGS_KEPT = 500 };

/* Removes the logs that are too old or too many. A file named with --log is never touched. */
void prune_logs(struct arena *arena);

/* The log of the run that started last, or NULL. */
const char *latest_log(struct arena *arena);
