/* `agentguard pause`: every process of the run is stopped, and the run keeps its terminal. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Answers on the connection once all has stopped. The run goes on when the last pauser has left. */
void pause_while_open(pid_t subreaper, int connection);

bool pause_is_on(void);

/* For a run that has been asked to end, which it cannot do while it is stopped. */
void pause_cancel(void);
