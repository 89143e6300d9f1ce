/* Keeps signals inside the guarded tree, on kernels whose Landlock cannot. */
#pragma once

#include "notify/notification.h"

/* For a call whose first argument is a process or thread. */
notification_handler guard_process_argument;

notification_handler guard_kill;
notification_handler guard_group_change;
notification_handler guard_pidfd_signal;
notification_handler guard_signal_owner;

/* setpriority and ioprio_set. */
notification_handler guard_priority;

/* O_ASYNC and FIOASYNC. */
notification_handler guard_async_signals;
