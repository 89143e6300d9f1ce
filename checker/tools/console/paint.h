/* Putting text on the screen. All of it goes through here, stays text, and shows where it is cut.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_KEY,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_BAR,
    STYLE_ALERT,
    STYLE_COUNT
};

struct area {
    int top, left, height, width;
};

/* What is left of one row. */
struct pen {
    int row, left, right;
    bool highlighted;
};

void paint_begin(bool colour);

/* The first where the locale has it. */
const char *symbol(const char *unicode, const char *ascii);

int width_of(const char *text);

/* How many bytes from the start of `text` fit in `width` columns. */
size_t bytes_that_fit(const char *text, int width);

struct pen pen_at(struct area area, int row);

/* Takes the next `width` columns, as a pen of their own. */
struct pen pen_column(struct pen *pen, int width);

/* What is too long loses its end. */
void pen_write(struct pen *pen, enum style style, const char *text);

/* What is too long loses its middle, since a path or a command tells most at its ends. */
void pen_write_ends(struct pen *pen, enum style style, const char *text);

/* At the right edge; or not at all, if it does not fit. */
void pen_write_right(struct pen *pen, enum style style, const char *text);

void pen_write_bytes(struct pen *pen, enum style style, const char *text, size_t length);

/* Repeats a character over what is left, which can then be written on. */
void pen_fill(struct pen pen, enum style style, const char *character);

void pen_rule(struct pen pen, enum style style);

/* "KEY meaning", whole or not at all. */
void pen_write_key(struct pen *pen, const char *key, const char *meaning);
