/* Runs a lab's script from graders/, and ends whatever the answer leaves running. */
#pragma once

#include "demo/lab/layout.h"

struct grader_task {
    const struct lab *lab;
    enum part part;
    struct answer answer;
    unsigned seed, seconds;
};

struct grader_result {
    const char *messages; /* strings, one after another, up to an empty one */
    bool finished, timed_out;
};

/* False, after saying why, if the grader could not be started. */
bool grader_run(struct grader_result *result, const struct grader_task *task, struct arena *arena);
