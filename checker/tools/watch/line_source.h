/* Whole lines from one of several descriptors, so that two events are never mixed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct line_source {
    int fd; /* -1 once it has ended */
    char *bytes;
    size_t length, taken;
};

/* Reads once. A line longer than any event ends the source. */
void line_source_fill(struct line_source *source);

/* Without its newline, and good until the next fill. NULL if no whole one is left. */
const char *line_source_next(struct line_source *source);

void line_source_close(struct line_source *source);
