/* The form of one event of `watch --json`. docs/watch.md lists them. */
#pragma once

#include "record/record.h"

enum { EVENT_LINE_SIZE = RECORD_SIZE };

/* As record_begin. */
static inline struct json line_begin(struct text *line, const char *run, const char *event,
                                     int64_t time)
{
    struct json json = record_begin(line, run, time);
    json_string(&json, "event", event);
    return json;
}
