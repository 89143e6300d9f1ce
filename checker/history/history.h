/*
 * What the repositories held at launch. A repository's tips are noted just before the run first
 * changes it, so starting costs nothing. Safe from any thread.
 */
#pragma once

#include "git/files.h"
#include "policy/policy.h"

struct history *history_new(const struct policy *policy, struct arena *arena);

/* Call before any change to `path`. */
void history_will_change(struct history *history, const char *path);

/* True if a commit has these bytes at this path, as a file or with `is_link` as a symlink. */
bool history_holds(struct history *history, const char *path, const struct contents *contents,
                   bool is_link);

/* True if a branch, tag or stash has a file at this path. */
bool history_tracks(struct history *history, const char *path);

/* These bytes were at the path, and so may come back. */
void history_remember(struct history *history, const char *path, const struct contents *contents,
                      bool is_link);

void history_close(struct history *history);
