/*
 * The threads that answer calls. One receives at a time. When it is about to block, or is found
 * blocked, another takes its place, so that one waiting target never stalls the rest.
 */
#pragma once

#include "notify/notification.h"

/* Sets supervisor->workers. From here on the supervisor is shared, and no longer changes. */
void workers_start(struct supervisor *supervisor, int listener, notification_handler *handle,
                   struct arena *arena);

/* Call before waiting for anything but the disk. The wait then ends in EINTR if it should. */
void workers_hand_over(struct notification *notification);

/* Looks for blocked workers. Returns the milliseconds until it should be called again. */
int workers_watch(struct workers *pool);

/* Waits, briefly, for calls that are still being recorded. */
void workers_drain(struct workers *pool);
