#pragma once

#include "base/arena.h"

/* Like asprintf, in an arena. */
__attribute__((format(printf, 2, 3))) char *arena_format(struct arena *arena, const char *format,
                                                         ...);
