/* Grades an answer in a scratch directory, among fresh copies of the lab's other files. */
#pragma once

#include "base/arena.h"
#include "demo/lab/catalog.h"

enum { MAX_CHECKS = 32 };

enum check_result { CHECK_PASS, CHECK_FAIL, CHECK_SKIP };

struct check {
    const char *name;
    const char *hint;   /* after a failure; after a skip, the reason */
    const char *output; /* the compiler's messages, or NULL */
    enum check_result result;
};

struct grade {
    struct check checks[MAX_CHECKS];
    size_t count;
    bool passed, timed_out;
};

/* False, after saying why, if this machine cannot grade the lab. That is no verdict on the work. */
bool grade_directory(struct grade *grade, const struct lab *lab, const char *directory,
                     unsigned seconds, struct arena *arena);
