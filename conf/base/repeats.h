/* The one repeat limiter: counts equal events in a fixed table, without a lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { REPEATS_LOGGED = 100 };

/*
 * Counts an event, and returns how often it came before, up to 255. `slots` starts as zeros. A
 * full table forgets, and a race loses a count; either only lets a few more repeats through.
 */
unsigned repeats_count(_Atomic uint64_t *slots, size_t slot_count, unsigned kind,
                       const char *target);
