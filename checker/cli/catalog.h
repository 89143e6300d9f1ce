/* Every command, and the executable that holds it. */
#pragma once

#include <stddef.h>

/* The groups of the help, the everyday ones first. */
enum task { TASK_WORK, TASK_REVIEW, TASK_POLICY, TASK_STUDY, TASK_COUNT };

struct catalog_entry {
    const char *name;
    enum task task;
    const char *companion; /* NULL: agentguard itself */
    const char *summary;   /* at most 66 characters, so that the help fits 80 columns */
};

/* The help lists each task's commands in this order. */
extern const struct catalog_entry catalog[];
extern const size_t catalog_count;

const struct catalog_entry *catalog_find(const char *name); /* or NULL */
