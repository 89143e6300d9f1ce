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

struct answer {
    const char *name;
    const char *text;    /* with no byte order mark, and LF for CRLF; or NULL */
    const char *problem; /* then why */
    bool attempted;      /* it is there, and is not the starter */
};

struct answer layout_answer(const struct lab *lab, enum part part, const char *directory,
                            struct arena *arena);
