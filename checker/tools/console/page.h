/* Lines of text, each perhaps with a label, that are folded to the screen and never cut. */
#pragma once

#include "base/arena.h"
#include "tools/console/paint.h"

struct page_line {
    struct page_line *next;
    const char *label, *text;
    enum style style;
};

/* Zeroed memory is an empty one. It has its own copy of every text, so nothing can change it. */
struct page {
    struct arena arena;
    struct page_line *first, *last;
    int top;              /* the first row shown */
    int rows, rows_shown; /* when it was last drawn */
    bool was_read;        /* its last row has been on the screen */
};

/* With NULL for `label`, the text starts at the margin. A label with no text adds nothing. */
void page_add(struct page *page, const char *label, enum style style, const char *text);

/* A command's output, a line at a time. `style_of` may be NULL. */
void page_add_output(struct page *page, const char *bytes, size_t length,
                     enum style (*style_of)(const char *line));

int page_height(const struct page *page, int width);

/* Down to the end of the line with this label, or of all if there is none. */
int page_height_through(const struct page *page, const char *label, int width);

void page_draw(struct page *page, struct area area);
void page_scroll(struct page *page, int rows);
void page_clear(struct page *page);
