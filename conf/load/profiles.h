/* The profiles in conf/profiles, compiled in. */
#pragma once

#include <stddef.h>

extern const char *const profile_names[];
extern const char *const profile_texts[];
extern const size_t profile_count;
