/* What load.c, which reads the sources, shares with sections.c, which takes their lines. */
#pragma once

#include <sha2.h>

#include "load/loader.h"

/* Settings are sets, so that their order cannot matter. */
struct gathering {
    struct loader loader;
    unsigned unlisted, tmpdir, home, explain;
    const char *identities[MAX_SOURCES];
    SHA2_CTX *digest; /* while the shared policy is being read */
};
enum {
    UNLISTED_DENY = 1,
    UNLISTED_ASK = 2,
    TMPDIR_PRIVATE = 1,
    TMPDIR_SHARED = 2,
    HOME_PRIVATE = 1,
    HOME_REAL = 2,
    EXPLAIN_PROCESS = 1,
    EXPLAIN_TERMINAL = 2
};

struct source {
    struct gathering *gathering;
    const struct source *includer;
    int depth;
    uint8_t number;
};

/* Its context is the source. */
line_handler take_policy_line;

void include_source(struct source *includer, const char *value);
