/*
 * Under run, the lines that say why something was refused. An agent reads its commands' output and
 * never sees the supervisor's, so each process is told on its own stderr. The person is told once.
 */
#pragma once

#include "monitor/monitor.h"

struct explanations *explanations_new(struct arena *arena);

/* Call before the reply, so that the reason comes ahead of the program's own error. */
void explain_denial(const struct monitor *monitor, const struct record *record);

/* Likewise, and it goes to the audit. With no advice, nothing is said. */
void explain_refusal(const struct monitor *monitor, const struct record *record,
                     const char *subject, const char *advice);

/* For an allowed write. A file that a program opened itself is not taken for its stderr. */
void note_written_file(const struct monitor *monitor, const struct record *record);

/* A copy of the process's standard error, or -1 if that is ours or no place for a message. */
int take_stderr(const struct monitor *monitor, pid_t process);

/* Where it cannot be told, this is said on the supervisor's own. */
void tell_process(int its_stderr, const char *words);
