/* File calls made on a target's behalf, once they are judged and allowed. */
#pragma once

#include "notify/notification.h"

/* A descriptor of the supervisor's. -ELOOP if a symlink has appeared since the judging. */
int open_for_target(struct notification *notification);

/* Everything else: names, metadata and message queues. */
long change_for_target(struct notification *notification);

long change_metadata_for_target(struct notification *notification);
