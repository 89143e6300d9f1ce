/* File calls made on a target's behalf, once they are judged and allowed. */
#pragma once

#include "watch/notice.h"

/* A descriptor of the checker's. -ELOOP if a symlink has appeared since the judging. */
int open_for_target(struct notice *notice);

/* Everything else: names, metadata and message queues. */
long change_for_target(struct notice *notice);

long change_metadata_for_target(struct notice *notice);
