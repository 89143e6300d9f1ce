#pragma once

#include <time.h>

#include "base/text.h"

/* UTC, as "2026-01-31T23:59:59.123456Z". gmtime would take a lock and open the zone files. */
void text_add_time_now(struct text *text);

/* Files are stamped by CLOCK_REALTIME_COARSE, which runs up to a tick behind CLOCK_REALTIME. */
int64_t nanoseconds_on(clockid_t clock);

/* On the monotonic clock, for deadlines. */
int64_t milliseconds_now(void);
