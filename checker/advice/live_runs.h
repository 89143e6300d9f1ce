/*
 * How `allow` reaches the runs that are going on. Each listens on an abstract socket, which leaves
 * nothing behind. A message only names a file, and the run reads that file itself, so whoever else
 * may connect gains nothing.
 */
#pragma once

#include "base/arena.h"

enum { LIVE_MESSAGE_SIZE = 4096 + 512 };

/* These give a socket, or a negative errno. The second waits for a peer of this user's. */
int live_run_listen(const char *run, struct arena *arena);
int live_run_accept(int listener);

/* The ids of this user's live runs that share its state directory. Ends with NULL. */
const char **live_run_ids(struct arena *arena);

/* Tells a run that a policy file has grown. Returns its answer; NULL if that is not its policy. */
const char *live_run_tell(const char *run, const char *real_file, struct arena *arena);

#define LIVE_RUN_APPLIED "in effect"
