#include "tools/watch/line_source.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sys.h"
#include "feed/line.h"
#include "util/lines.h"

void line_source_fill(struct line_source *source)
{
    if (!source->bytes && !(source->bytes = malloc(EVENT_LINE_SIZE)))
        abort();
    source->length -= source->taken;
    memmove(source->bytes, source->bytes + source->taken, source->length);
    source->taken = 0;
    ssize_t count = TEMP_FAILURE_RETRY(
        read(source->fd, source->bytes + source->length, EVENT_LINE_SIZE - source->length));
    if (count > 0)
        source->length += (size_t)count;
    else
        line_source_close(source);
}

const char *line_source_next(struct line_source *source)
{
    return take_whole_line(source->bytes, source->length, &source->taken);
}

void line_source_close(struct line_source *source)
{
    close_if_open(&source->fd);
    free(source->bytes);
    *source = (struct line_source){.fd = -1};
}
