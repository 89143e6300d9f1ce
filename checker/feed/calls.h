/*
 * Under check: how many calls passed the hooks and how many escaped, and a sample of each. Every
 * kind has a share of its own, so that no flood of one hides another.
 */
#pragma once

#include "feed/board.h"

enum call_path { CALL_HOOKED, CALL_ROUTINE, CALL_ESCAPED, CALL_BREACH, CALL_PATHS };

struct calls *calls_new(struct arena *arena);

/* These two are for any thread. */
void calls_count(struct calls *calls, enum call_path path);
void calls_sample(struct calls *calls, enum call_path path, const struct record *record);

/* Posts the sample, and begins a new one. */
void calls_post(struct calls *calls, struct board *board);
