/*
 * A supervisor's way to stderr, which may be a pipe that nobody reads, a stopped terminal, or a
 * full-screen program's. While the queue is open, print_to_stderr waits only a moment, and not at
 * all once stderr has stalled. What does not fit in the queue is dropped, and counted.
 */
#pragma once

#include "load/terminal.h"

void stderr_queue_open(void);

/* Waits for all that is queued. From then on stdio waits too, even if stderr is non-blocking. */
void stderr_queue_close(void);

/* For what is of no use later, or is in the summary anyway. False if a screen kept it out. */
bool print_unless_drawn_on(const char *data, size_t length);

/* The lines that were kept off a program's screen so far, each once. Later ones are printed. */
const char *stderr_take_held(void);
