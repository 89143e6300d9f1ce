#include "supervise/screenful.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "base/visible.h"

enum {
    COLUMNS = 80,
    ROWS = 23, /* the prompt takes the last */
    FEWEST_COLUMNS = 40,
    MOST_ROWS_A_LINE = 4,
    FIRST_WIDE_CHARACTER = 0x1100,
};

static const char elision[] = "[...]";

/* 0 for a file or a pipe, where no line wraps. */
static size_t screen_columns(void)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col >= FEWEST_COLUMNS ? MIN(size.ws_col, COLUMNS) : COLUMNS;
}

static const char *after_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

/* No locale is loaded, so whatever may be wide counts as wide. */
static size_t take_character(const char **cursor)
{
    uint32_t code = 0;
    size_t length = decode_character(*cursor, &code);
    *cursor += MAX(length, 1);
    return code >= FIRST_WIDE_CHARACTER ? 2 : 1;
}

static size_t rows_of_line(const char *line, size_t columns)
{
    size_t rows = 1, column = 0;
    while (columns && *line && *line != '\n') {
        size_t width = take_character(&line);
        bool wraps = column + width > columns;
        rows += wraps;
        column = (wraps ? 0 : column) + width;
    }
    return rows;
}

static size_t rows_between(const char *start, const char *end, size_t columns, size_t most_a_line)
{
    size_t rows = 0;
    for (const char *line = start; line < end; line = after_line(line))
        rows += MIN(rows_of_line(line, columns), most_a_line);
    return rows;
}

static size_t rows_of(const char *text, size_t columns, size_t most_a_line)
{
    return rows_between(text, strchr(text, '\0'), columns, most_a_line);
}

bool screenful_fits(const struct screenful *screenful)
{
    size_t columns = screen_columns();
    size_t rows =
        rows_of(screenful->head, columns, SIZE_MAX) + rows_of(screenful->foot, columns, SIZE_MAX);
    for (size_t i = 0; i < screenful->count; i++)
        rows += rows_of(screenful->passages[i].text, columns, SIZE_MAX);
    return rows <= ROWS;
}

static const char *start_of_character(const char *byte)
{
    while ((*byte & 0xc0) == 0x80)
        byte--;
    return byte;
}

/* A program that crashed may have left the terminal raw, where a newline only moves down. */
static const char *line_end(void)
{
    struct termios modes;
    return tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST) ? "\r\n" : "\n";
}

/* A line that is too long loses its middle. No character is wider than its bytes. */
static void print_between(const char *start, const char *end, size_t columns)
{
    for (const char *line = start; line < end; line = after_line(line)) {
        const char *rest = line, *last = strchrnul(line, '\n');
        if (rows_of_line(line, columns) > MOST_ROWS_A_LINE) {
            size_t half = (MOST_ROWS_A_LINE * (columns - 1)) / 2 - sizeof elision;
            fprintf(stderr, "%.*s%s", (int)(start_of_character(line + half) - line), line, elision);
            rest = start_of_character(last - half);
        }
        fprintf(stderr, "%.*s%s", (int)(last - rest), rest, line_end());
    }
}

static void print_text(const char *text, size_t columns)
{
    print_between(text, strchr(text, '\0'), columns);
}

static bool continues_item(const struct passage *passage, const char *line)
{
    return !passage->is_list && strspn(line, " ") > strspn(passage->text, " ");
}

struct layout {
    size_t columns, rows_left;
};

static bool extend(struct layout *layout, const char **shown, const char *end)
{
    size_t rows = rows_between(*shown, end, layout->columns, MOST_ROWS_A_LINE);
    if (rows == 0 || rows > layout->rows_left)
        return false;
    layout->rows_left -= rows;
    *shown = end;
    return true;
}

static bool extend_by_item(struct layout *layout, const struct passage *passage, const char **shown)
{
    const char *end = after_line(*shown);
    while (continues_item(passage, end))
        end = after_line(end);
    return extend(layout, shown, end);
}

/* Each passage gets its first line, then the rest of its first item, and then an item in turn. */
static void share_rows(struct layout *layout, const struct screenful *screenful, const char **shown)
{
    for (size_t i = 0; i < screenful->count; i++)
        extend(layout, &shown[i], after_line(shown[i]));
    for (size_t i = 0; i < screenful->count; i++)
        while (continues_item(&screenful->passages[i], shown[i]) &&
               extend(layout, &shown[i], after_line(shown[i])))
            continue;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < screenful->count; i++)
            grew |= extend_by_item(layout, &screenful->passages[i], &shown[i]);
    }
}

void screenful_print(const struct screenful *screenful, struct arena *arena)
{
    bool fits = screenful_fits(screenful);
    size_t columns = fits ? 0 : screen_columns();
    const char **shown = arena_take(arena, screenful->count * sizeof *shown);
    for (size_t i = 0; i < screenful->count; i++)
        shown[i] = fits ? strchr(screenful->passages[i].text, '\0') : screenful->passages[i].text;
    size_t fixed = rows_of(screenful->head, columns, MOST_ROWS_A_LINE) +
                   rows_of(screenful->pointer, columns, MOST_ROWS_A_LINE) +
                   rows_of(screenful->foot, columns, MOST_ROWS_A_LINE);
    share_rows(&(struct layout){columns, ROWS - MIN(fixed, ROWS)}, screenful, shown);
    print_text(screenful->head, columns);
    for (size_t i = 0; i < screenful->count; i++)
        print_between(screenful->passages[i].text, shown[i], columns);
    print_text(fits ? "" : screenful->pointer, columns);
    print_text(screenful->foot, columns);
}
