/* A run's current command: the program that started last, or its nearest living ancestor. */
#pragma once

#include "feed/board.h"

struct current_command *current_command_new(struct board *board, struct arena *arena);

/* For an exec, from any thread. */
void current_command_note(struct current_command *current, const struct record *record,
                          bool is_watched);

/* Posts it, if it is not the one that was posted last. `first` is the run's first process. */
void current_command_post(struct current_command *current, pid_t first, pid_t subreaper);
