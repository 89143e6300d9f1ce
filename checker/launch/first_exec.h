/* The exec that starts the command. No hook is loaded yet, so the launcher stands in for one. */
#pragma once

#include "launch/plan.h"

/* Replaces this process with the command, or says why not and returns 126 or 127. */
int first_exec(const struct plan *plan);
