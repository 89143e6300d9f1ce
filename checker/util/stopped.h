/* Job control's view of another process. */
#pragma once

#include "util/process.h"

/* By a signal, and not by a tracer. */
static inline bool process_is_stopped(pid_t pid)
{
    char status[STATUS_TEXT_SIZE];
    return process_read_status(pid, status) && *status_field(status, "State") == 'T';
}
