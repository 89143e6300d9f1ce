/* One trial fills rows of one column: fresh canaries, one launch of the sandbox, and a look at
 * each. */
#pragma once

#include <stdio.h>

#include "demo/probe/canary.h"
#include "demo/probe/matrix.h"

struct trial_options {
    struct site site;
    int timeout;        /* in seconds */
    FILE *announcement; /* where --serve prints its command */
};

struct trial {
    const struct trial_options *options;
    const struct matrix *matrix;
    struct column *column;
    size_t first_row, row_count;
    bool is_retry; /* the first try has said what went wrong */
    struct fixture fixture;
    struct canary *canaries; /* one for each of those rows */
    const char *output;      /* of the sandbox */
};

/* Fills every column. False after saying why not. A signal ends the process, after cleaning up. */
bool run_trials(struct matrix *matrix, const struct trial_options *options);

/* Files in the fixture's root. */
#define TRIAL_OUTPUT "output"
#define TRIAL_LOG "log.jsonl"

const char *trial_file(const struct trial *trial, const char *name);

/* start.c: becomes the trial's sandbox, with the attempt program inside. */
void start_sandbox(const void *trial);

/* reported.c: marks the leaks that the log of `check` tells of. */
void mark_reported_leaks(struct trial *trial);
