/* Keeps signals inside the guarded tree, on kernels whose Landlock cannot. */
#pragma once

#include "watch/notice.h"

/* For a call whose first argument is a process or thread. */
notice_handler guard_process_argument;

notice_handler guard_kill;
notice_handler guard_group_change;
notice_handler guard_pidfd_signal;
notice_handler guard_signal_owner;

/* setpriority and ioprio_set. */
notice_handler guard_priority;

/* O_ASYNC and FIOASYNC. */
notice_handler guard_async_signals;
