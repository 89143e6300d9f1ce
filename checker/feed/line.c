#include "feed/line.h"

#include "base/calendar.h"
#include "base/clock.h"

struct json line_begin(struct text *line, const char *run, const char *event, int64_t time)
{
    char buffer[40];
    struct text stamp = TEXT_OVER(buffer);
    struct json json = {.text = line};
    text_add_time(&stamp, time ? time : nanoseconds_on(CLOCK_REALTIME));
    json_begin_document(&json);
    json_string(&json, "time", stamp.data);
    json_bytes(&json, "run", run);
    json_string(&json, "event", event);
    return json;
}
