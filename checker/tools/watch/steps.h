/*
 * A run's `step` events, from its journal as `steps` reads it. That can take much time and memory,
 * so neither the supervisor nor the watcher does it, but a child for each reading.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tools/watch/line_source.h"

struct step_follower {
    struct line_source lines; /* the child's, while it reads */
    pid_t child;
    struct steps_told *told; /* shared with it */
    uint64_t mark;           /* of the journals, before the last reading */
    int64_t began, took;
};

/* Starts a reading if one is due. The `last` one is due at once, if there is anything new. */
void steps_follow(struct step_follower *follower, const char *run, bool last);

/* Once the child's lines have ended. */
void steps_end_reading(struct step_follower *follower);

void steps_forget(struct step_follower *follower);
