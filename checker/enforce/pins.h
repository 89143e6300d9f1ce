/* O_PATH descriptors on what was judged, so that no later change of a name can redirect a call. */
#pragma once

#include "engine/sys.h"
#include "watch/notice.h"

static inline void close_pin(const int *fd)
{
    if (*fd >= 0)
        sys_close(*fd);
}

/* A descriptor, or a negative errno, that is closed at the end of its scope. */
#define SCOPED __attribute__((cleanup(close_pin)))

/* The object of the judgement's `which`th place. */
int pin_object(struct notice *notice, size_t which);

/* The directory that holds it. `name` receives its name there, with any trailing slash. */
int pin_parent(const struct place *place, char name[NAME_MAX + 2]);
