/*
 * How the person's other commands reach the runs that are going on. A message grants nothing by
 * itself: to widen a policy it names a file, which the run reads if it is one of its own.
 */
#pragma once

#include "util/rendezvous.h"

enum { LIVE_MESSAGE_SIZE = 4 * 4096 };

struct rendezvous live_run_listen(const char *run);

/* Waits for a peer. Gives a socket, or a negative errno. */
int live_run_accept(int listener);

/* The ids of this user's live runs that share its state directory. Ends with NULL. */
const char **live_run_ids(struct arena *arena);

/* The file for the lines that hold in one run only. */
const char *live_run_policy_path(const char *run, struct arena *arena);

/* Tells a run that a policy file has grown. Returns its answer; NULL if that is not its policy. */
const char *live_run_tell(const char *run, const char *real_file, struct arena *arena);

#define LIVE_RUN_APPLIED "in effect"

/* The other messages. A hold or a pause lasts until its connection is closed. */
#define LIVE_RUN_WORKSPACE "workspace" /* answered only under `run` */
#define LIVE_RUN_CHECKPOINT \
    "checkpoint " /* and a name; answered with a number, or a negative errno */
#define LIVE_RUN_HOLD "hold"
#define LIVE_RUN_HOLD_TO_UNDO "hold to undo"
#define LIVE_RUN_WATCH "watch" /* not answered: the run connects to each new watcher */
#define LIVE_RUN_PAUSE "pause"
#define LIVE_RUN_STOP "stop" /* not answered: the connection closes when the run has ended */

/*
 * Answered with strings, each ending in NUL: the workspace, then the --workspace and --policy that
 * load the run's policy from there (or ""), then each --profile, and an empty one.
 */
#define LIVE_RUN_OPTIONS "options"

/* These return the connection, or a negative errno. A stopped run gives the second -EAGAIN. */
int live_run_send(const char *run, const char *message);
int live_run_ask(const char *run, const char *message, char answer[LIVE_MESSAGE_SIZE + 1]);
