/*
 * The threads that answer calls. One receives at a time. When it is about to block, or is found
 * blocked, another takes its place, so that one waiting target never stalls the rest.
 */
#pragma once

#include "watch/notice.h"

void workers_start(int listener, const struct policy *policy, notice_handler *handle);

/* Call before waiting for anything but the disk. The wait then ends in EINTR if it should. */
void workers_hand_over(struct notice *notice);

/* Looks for blocked workers. Returns the milliseconds until it should be called again. */
int workers_watch(void);

/* Waits, briefly, for calls that are still being recorded. */
void workers_settle(void);

/* A detached thread with a small stack and every signal blocked. False if there is none to be had.
 */
bool start_thread(void *(*run)(void *), void *argument);
