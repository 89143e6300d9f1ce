#include "tools/console/page.h"

#include "base/text.h"

enum { LABEL_WIDTH = 12, FOLD_WIDTH = 2, TAB_WIDTH = 4, LONGEST_WORD = 16 };

static void append(struct page *page, struct page_line line)
{
    struct page_line *added = arena_take(&page->arena, sizeof *added);
    *added = line;
    *(page->last ? &page->last->next : &page->first) = added;
    page->last = added;
}

void page_add(struct page *page, const char *label, enum style style, const char *text)
{
    if (!label || text[0])
        append(page, (struct page_line){NULL, label ? arena_copy(&page->arena, label) : NULL,
                                        arena_copy(&page->arena, text), style});
}

static const char *expand_tabs(struct arena *arena, const char *bytes, size_t length)
{
    size_t size = length + 1;
    for (size_t i = 0; i < length; i++)
        size += bytes[i] == '\t' ? TAB_WIDTH : 0;
    struct text line = text_over(arena_take(arena, size), size);
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\t')
            text_add(&line, "    ");
        else
            text_add_char(&line, bytes[i]);
    }
    return line.data;
}

void page_add_output(struct page *page, const char *bytes, size_t length,
                     enum style (*style_of)(const char *line))
{
    for (size_t at = 0; at < length;) {
        const char *end = memchr(bytes + at, '\n', length - at);
        size_t count = end ? (size_t)(end - bytes) - at : length - at;
        const char *text = expand_tabs(&page->arena, bytes + at, count);
        append(page,
               (struct page_line){.text = text, .style = style_of ? style_of(text) : STYLE_PLAIN});
        at += count + 1;
    }
}

/* How much of `text` goes on one row: up to a space, if one is near the end. */
static size_t row_length(const char *text, int width)
{
    size_t length = bytes_that_fit(text, width);
    const char *space = text[length] ? memrchr(text, ' ', length) : NULL;
    return space && text + length - space < LONGEST_WORD ? (size_t)(space - text) + 1 : length;
}

/*
 * Draws those rows of a line that lie in the area, from `row` on, and returns the row after it. A
 * folded row is marked, so that padding cannot make it pass for a line of its own.
 */
static int draw_line(const struct page_line *line, struct area area, int row)
{
    const char *rest = line->text;
    do {
        bool folded = rest != line->text;
        int margin = line->label ? LABEL_WIDTH : FOLD_WIDTH * folded;
        size_t length = row_length(rest, area.width - margin);
        if (row >= 0 && row < area.height) {
            struct pen pen = pen_at(area, row), label = pen_column(&pen, margin);
            if (folded)
                pen_write_right(&label, STYLE_FAINT, "| ");
            else if (line->label)
                pen_write(&label, STYLE_FAINT, line->label);
            pen_write_bytes(&pen, line->style, rest, length);
        }
        rest += length ? length : strlen(rest);
        row++;
    } while (*rest);
    return row;
}

static int draw_lines(const struct page *page, struct area area, int row)
{
    for (const struct page_line *line = page->first; line; line = line->next)
        row = draw_line(line, area, row);
    return row;
}

int page_height(const struct page *page, int width)
{
    return draw_lines(page, (struct area){.width = width}, 0);
}

int page_height_through(const struct page *page, const char *label, int width)
{
    int row = 0;
    for (const struct page_line *line = page->first; line; line = line->next) {
        row = draw_line(line, (struct area){.width = width}, row);
        if (line->label && strcmp(line->label, label) == 0)
            break;
    }
    return row;
}

void page_draw(struct page *page, struct area area)
{
    page->rows = page_height(page, area.width);
    page->rows_shown = area.height;
    page_scroll(page, 0);
    draw_lines(page, area, -page->top);
    page->was_read |= page->top + area.height >= page->rows;
}

void page_scroll(struct page *page, int rows)
{
    int last = page->rows - page->rows_shown;
    page->top = rows > last - page->top ? last : page->top + rows;
    page->top = page->top < 0 ? 0 : page->top;
}

void page_clear(struct page *page)
{
    arena_free(&page->arena);
    *page = (struct page){0};
}
