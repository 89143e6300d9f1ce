/*
 * System V shared memory, queues and semaphores have no names for a rule to cover, and any process
 * of the same user can reach them. The command gets only those that were made inside the run.
 */
#pragma once

#include "watch/notice.h"

/* shmget, msgget and semget. */
notice_handler system_v_get;

/* The calls whose first argument is an id. */
notice_handler system_v_use;
