/* File calls made on a target's behalf, once they are judged and allowed. */
#pragma once

#include "notify/notification.h"

/* The usual open, judged as written and made at once. False if it has to go the full way. */
bool open_plain_read(struct notification *notification);

/* These return the reply, which is -ELOOP if a name has changed and must be judged afresh. */

long open_for_target(struct notification *notification);

/* Everything else: names, metadata and message queues. */
long change_for_target(struct notification *notification);

long change_metadata_for_target(struct notification *notification);
