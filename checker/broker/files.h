/* File calls made on a target's behalf, once they are judged and allowed. */
#pragma once

#include "notify/notification.h"

/* These return the reply, which is -ELOOP if a name has changed and must be judged afresh. */

long open_for_target(struct notification *notification);

/* Everything else: names, metadata and message queues. */
long change_for_target(struct notification *notification);

long change_metadata_for_target(struct notification *notification);
