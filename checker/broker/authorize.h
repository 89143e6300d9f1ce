/* Between judging a call and making it: refuse or ask, and record. */
#pragma once

#include "notify/notification.h"

/*
 * Asks about the judgement where the policy says to, and records it. Returns 0 if the call may be
 * made. With `names_locked`, the lock is let go while a question is open.
 */
int authorize(struct notification *notification, bool names_locked);

/* Held from judging to doing, by every call that changes what a name leads to. */
void names_lock(const struct notification *notification);
void names_unlock(const struct notification *notification);
