/* From many requests to a few [allow] lines. */
#pragma once

#include "learn/names.h"
#include "learn/needs.h"

struct grant {
    enum action action;
    const char *pattern; /* with ANY_TEXT and ANY_CHARACTER */
    const char *program;
};

struct grants {
    const struct surroundings *surroundings;
    struct arena *arena;
    struct grant *items; /* the caller makes room for every need */
    size_t count;
};

/* Generalises whatever will have another name next time. */
void grants_add(struct grants *grants, const struct need *need);

/* Folds siblings into their directory, drops what another line covers, and sorts the rest. */
void grants_fold(struct grants *grants);

/* The value, ready for a policy file. */
const char *grant_value(const struct grants *grants, const struct grant *grant);
