/* The labs, in the order of the course. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LAB_COUNT = 8 };

struct lab {
    const char *name; /* also of its directory in docs/labs, and of its grader */
    const char *title;
    const char *answer;    /* the one file that the student edits, and that is graded */
    const char *common[3]; /* its files from docs/labs/common */
    int minutes;
};

extern const struct lab course[LAB_COUNT];

static inline int lab_number(const struct lab *lab)
{
    return (int)(lab - course) + 1;
}

/* By name or number. NULL if there is none. */
const struct lab *lab_find(const char *word);

/* The lab whose name is a typing slip away, or NULL. */
const char *lab_nearest_name(const char *word);
