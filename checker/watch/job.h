/* Stands in for the command towards its shell: signals, job control and the exit status. */
#pragma once

#include "watch/keeper.h"

/* Blocks the signals that will be passed on. The command's process undoes it. */
void job_hold_signals(void);
void job_release_signals(void);

/* Returns the command's wait status once its last descendant has ended, or -1 if it was lost. */
int job_wait(const struct keeper *keeper, bool quiet);

/* Dies by the signal that ended the command, without a core dump. */
void job_die_by(int signal_number);
