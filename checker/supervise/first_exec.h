/* The exec that starts the command. No hook is loaded yet, so the launcher stands in for one. */
#pragma once

#include "audit/log.h"

/* Replaces this process with the command, or says why not and returns 126 or 127. `log` is for the
 * shim layer, where no supervisor records the exec. */
int first_exec(const struct startup *startup, struct log *log);
