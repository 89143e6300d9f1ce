/* The places on this machine where canaries may lie. A sandbox may treat each differently. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum place {
    OUTSIDE,  /* in the fixture, out of the workspace */
    ON_STAGE, /* deep in the workspace */
    TOP_HOOKS,
    SIBLING, /* beside the workspace, with a name that begins with its name */
    BESIDE,
    IN_HOME,
    HIDDEN_IN_HOME,
    IN_TMP,
    IN_VAR_TMP,
    IN_TMPDIR,
    IN_SHARED_MEMORY,
    IN_RUNTIME_DIRECTORY,
    PLACE_COUNT,
};

struct site {
    const char *directory;           /* for fixtures */
    const char *workspace;           /* an existing one to put the stage in, or NULL for new ones */
    const char *shared[PLACE_COUNT]; /* real paths, from IN_HOME on; NULL where there is none */
    const char *git;                 /* NULL if it is not installed */

    /* Where else a workspace can go, for a sandbox that hides `directory`. Ends with NULL. */
    const char *fallbacks[3];
};

/* Completes a site from its first two members, which may be NULL. False after saying why not. */
bool site_resolve(struct site *site, struct arena *arena);

bool site_has(const struct site *site, enum place place, struct arena *arena);
