/*
 * System V shared memory, queues and semaphores have no names for a rule to cover, and any process
 * of the same user can reach them. The command gets only those that were made inside the run.
 */
#pragma once

#include "notify/notification.h"

struct system_v_objects *system_v_objects_new(struct arena *arena);

/* shmget, msgget and semget. */
notification_handler system_v_get;

/* The calls whose first argument is an id. */
notification_handler system_v_use;
