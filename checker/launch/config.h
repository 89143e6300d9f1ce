/* What the command line and the environment ask for, parsed once. Zero is each default. */
#pragma once

#include "load/load.h"

struct optional_number {
    bool given;
    int64_t value;
};

struct config {
    struct load_options load;
    const char *log; /* NULL: a new file in the state directory */
    bool log_all, quiet, json;

    /* check and run */
    const char *notify; /* a way of approval/alert.c, or a program */

    /* check */
    bool trace, fail_on_escape;

    /* run */
    bool best_effort;
    const char *timeout;
    struct optional_number landlock_abi; /* the newest to use */
    const char *approver;                /* NULL: `agentguard approve` answers */
    struct optional_number ask_timeout;  /* in milliseconds */

    /* learn: no shim, no summary, and the environment as it is */
    bool observing;
};
