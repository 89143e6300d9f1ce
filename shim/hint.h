/*
 * A tree walk opens many files in one directory, and asking /proc for that directory's path is the
 * dearest part of each. So the last path is kept as a hint. It is never trusted: it must still lead
 * to the descriptor's directory, and the file is then judged and opened by its whole path.
 */
#pragma once

#include <stdint.h>

#include "path/resolve.h"

struct directory_identity {
    uint64_t mount, device, inode;
};

struct hint {
    struct directory_identity identity;
    size_t length; /* 0: none */
    char path[PATH_MAX];
};

/* resolve_guess, for reading a file relative to a directory descriptor. */
bool guess_with_hint(struct hint *hint, struct resolved_path *resolved, int dir, const char *name);
