/* What a person needs to know to answer a question, for `approve` and `watch` to lay out. */
#pragma once

#include "base/arena.h"
#include "util/json_tree.h"

struct question_row {
    struct question_row *next;
    const char *label; /* at most 9 characters */
    const char *text;  /* safe to print, and of any length */
    bool is_stressed;  /* the request itself, which comes last, and a warning about it */
};

const struct question_row *question_rows(json_object *question, struct arena *arena);
