/* Stands in for the command towards its shell: signals, job control and the exit status. */
#pragma once

#include "notify/supervisor.h"
#include "supervise/child.h"

/* Returns the command's wait status once its last descendant has ended, or -1 if it was lost. */
int job_wait(const struct child *child, const struct supervisor *supervisor, struct limits *limits);

/* Dies by the signal that ended the command, without a core dump. */
void job_die_by(int signal_number);
