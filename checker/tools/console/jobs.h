/* The commands that keys start, and what comes of them. */
#pragma once

#include "tools/console/state.h"

/* NULL, after telling why, if it did not start. */
struct job *job_start(struct console *console, enum job_kind kind, const char *const *words);

/* The `pause` with which this console holds a run, or NULL. */
struct job *job_that_pauses(struct console *console, const struct run *run);

/* Takes their output. True if the screen has to be drawn again. */
bool jobs_attend(struct console *console);

/* Puts what a command has printed on the message line. */
void tell_output(struct console *console, enum style style, const struct child *child);
