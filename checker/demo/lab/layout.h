/* A student's directory. */
#pragma once

#include "base/arena.h"
#include "demo/lab/catalog.h"

struct layout {
    const char **written, **kept; /* names; each list ends with NULL */
};

/* Writes those of the lab's files that are missing. False, after saying why, if it cannot. */
bool layout_write(struct layout *layout, const struct lab *lab, const char *directory,
                  struct arena *arena);

/* The lab that was started in the directory, or NULL. */
const struct lab *layout_lab(const char *directory, struct arena *arena);

/* The text of the student's answer. NULL, with the reason in `problem`, if there is none. */
const char *layout_answer(const struct lab *lab, const char *directory, const char **problem,
                          struct arena *arena);
