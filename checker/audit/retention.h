/* The logs in the state directory, which are named by run and so sort by time. */
#pragma once

#include "base/arena.h"

enum { LOG_DAYS_KEPT = 30, LOGS_KEPT = 500, LOG_BYTES_KEPT = 1024 * 1024 * 1024 };

/*
 * Keeps the newest logs that fit these limits, and removes the rest. A live run's log,
 * and a file named with --log, are never touched.
 */
void prune_logs(struct arena *arena);
