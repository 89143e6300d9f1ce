/* The run layer: copy the arguments once, judge, ask, record, and only then make the call. */
#pragma once

#include "watch/notice.h"

notice_handler mediate;

/*
 * Asks about the judgement where the policy says to, and records it. Returns 0 if the call may be
 * made. With `names_locked`, the lock is let go while a question is open.
 */
int settle(struct notice *notice, bool names_locked);

/* Held from judging to doing, by every call that changes what a name leads to. */
void names_lock(void);
void names_unlock(void);
