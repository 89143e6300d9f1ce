/* Runs a short shell script to its end, and keeps what it printed. */
#pragma once

#include "base/arena.h"

struct script {
    const char *text;
    const char *directory;
    const char *const *environment; /* ends with NULL; NULL for this process's own */
    int seconds;                    /* then it is ended, with all that it started */
};

struct capture {
    int status;   /* as a shell gives it; 125 if it did not start, or did not end in time */
    char *output; /* both streams, up to 64 KiB */
};

struct capture capture_script(const struct script *script, struct arena *arena);
