/*
 * How `allow`, `checkpoint`, `diff` and `undo` reach the runs that are going on. Each listens on an
 * abstract socket, which leaves nothing behind. A message names a policy file, which the run reads
 * itself, or it marks or pauses the run's steps. So whoever else may connect is granted nothing.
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

/* The other messages. A hold lasts until its connection is closed. */
#define LIVE_RUN_WORKSPACE "workspace" /* answered only under `run` */
#define LIVE_RUN_CHECKPOINT \
    "checkpoint " /* and a name; answered with a number, or a negative errno */
#define LIVE_RUN_HOLD "hold"
#define LIVE_RUN_HOLD_TO_UNDO "hold to undo"

/* Returns the connection, or a negative errno. A run that is stopped gives -EAGAIN at once. */
int live_run_ask(const char *run, const char *message, char answer[LIVE_MESSAGE_SIZE + 1],
                 struct arena *arena);
