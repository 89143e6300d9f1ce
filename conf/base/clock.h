#pragma once

#include "base/text.h"

/* UTC, as "2026-01-31T23:59:59.123456Z". gmtime would take a lock and open the zone files. */
void text_add_time_now(struct text *text);

/* On the monotonic clock, for deadlines. */
int64_t milliseconds_now(void);
