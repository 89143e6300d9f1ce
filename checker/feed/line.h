/* The form of one event of `watch --json`. docs/watch.md lists them. */
#pragma once

#include "record/record.h"

enum { EVENT_LINE_SIZE = RECORD_SIZE };

/* Leaves the object open. `run` may be NULL, and a `time` of 0 is now. */
struct json line_begin(struct text *line, const char *run, const char *event, int64_t time);
