/* Makes the hooks' verdicts known: on stderr, in the log, or to the checker. */
#pragma once

#include "scratch.h"

/* For a file call that is judged, with the `error` of judging: tells of a copy, or stops git. */
void report_unfinished_work(struct scratch *scratch, const struct call *call, int error);

/* Reports the call's strictest request, unless all are allowed, and returns -EACCES for it. */
int report_if_denied(struct scratch *scratch, const char *call);

/* Logs a call that is allowed. `child` is a process just spawned, or 0. */
void report_allowed(struct scratch *scratch, const char *call, pid_t child);

/* Both of those, for a call that is about to be made. Passes on the `error` of judging. */
int report_verdict(struct scratch *scratch, const char *call, int error);

/* Says, once, that the program just judged will run without the hooks. */
void report_out_of_reach(struct scratch *scratch);

/* Tells the checker that libc is about to make the judged call on a hook's behalf. */
void report_hooked(const struct scratch *scratch);

/* Takes back an allowed change that failed with this errno. */
void report_failure(const char *name, const struct call *call, int error);
