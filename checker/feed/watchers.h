/* A run's connections to each `watch --json`. Nothing here waits for one. For one thread. */
#pragma once

#include "feed/board.h"

struct watchers *watchers_new(struct board *board, struct arena *arena);

/* Connects to those that listen and are new. `are_late` is as for board_join. */
void watchers_find(struct watchers *watchers, bool are_late);

size_t watchers_count(const struct watchers *watchers);

/* Sends each as much of the board as it takes now. */
void watchers_send(struct watchers *watchers);

/* Returns once one can take more of what it is due, or `alarm` is readable, or the time is up. */
void watchers_await(struct watchers *watchers, int alarm, int milliseconds);

/* Every one gets `last_line`, however far behind it is. */
void watchers_part(struct watchers *watchers, const struct text *last_line);
