/* Runs a lab's script from graders/, and ends whatever the answer leaves running. */
#pragma once

#include "base/arena.h"
#include "demo/lab/catalog.h"

struct grader_result {
    const char *messages; /* strings, one after another, up to an empty one */
    bool finished, timed_out;
};

/* False, after saying why, if the grader could not be started. */
bool grader_run(struct grader_result *result, const struct lab *lab, const char *answer,
                unsigned seconds, struct arena *arena);
