/* The logs in the state directory, which are named by run and so sort by time. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum { LOG_DAYS_KEPT = 30, LOGS_KEPT = 500, LOG_BYTES_KEPT = 1024 * 1024 * 1024 };

/*
 * Keeps the newest logs that fit these limits, and removes the rest. A live run's log,
 * and a file named with --log, are never touched.
 */
void prune_logs(struct arena *arena);

/* A supervisor locks one byte of its log, chosen by the run's id, for as long as it lives. */
void run_mark_live(int log, const char *run);

/* With NULL for `run`: is any run of this log live? */
bool run_is_live(int log, const char *run);
