/* Opens a path that was judged, in a way that fails if a symlink has been swapped into it. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/types.h>

/* O_TMPFILE includes the bit of O_DIRECTORY, so one bit of it proves nothing. */
static inline bool open_is_tmpfile(int flags)
{
    return (flags & O_TMPFILE) == O_TMPFILE;
}

static inline bool open_creates(int flags)
{
    return flags & O_CREAT || open_is_tmpfile(flags);
}

static inline bool open_writes(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
}

bool open_flags_are_valid(int flags);

/*
 * Like openat, but any symlink gives -ELOOP, and a relative name stays beneath `dir`. `name` has
 * no ".." and no trailing slash. Uses openat2, or one component at a time where that is refused.
 */
int pin_open(int dir, const char *name, int flags, mode_t mode);
