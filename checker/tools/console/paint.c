#include "tools/console/paint.h"

#include <curses.h>
#include <langinfo.h>
#include <wchar.h>

#include "base/visible.h"

static const struct {
    short colour;
    attr_t with_colour, without;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {-1, A_NORMAL, A_NORMAL},
    [STYLE_FAINT] = {-1, A_DIM, A_NORMAL},
    [STYLE_STRONG] = {-1, A_BOLD, A_BOLD},
    [STYLE_ACCENT] = {COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_KEY] = {COLOR_CYAN, A_BOLD, A_BOLD},
    [STYLE_GOOD] = {COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_WARNING] = {COLOR_YELLOW, A_NORMAL, A_BOLD},
    [STYLE_BAD] = {COLOR_RED, A_NORMAL, A_BOLD},
    [STYLE_BAR] = {COLOR_CYAN, A_REVERSE, A_REVERSE},
    [STYLE_ALERT] = {COLOR_YELLOW, A_REVERSE | A_BOLD, A_REVERSE | A_BOLD},
};

static attr_t attributes[STYLE_COUNT];
static bool has_unicode;

void paint_begin(bool colour)
{
    has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    colour = colour && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        attributes[style] = colour ? looks[style].with_colour : looks[style].without;
        if (colour && looks[style].colour >= 0 &&
            init_pair((short)style, looks[style].colour, -1) == OK)
            attributes[style] |= (attr_t)COLOR_PAIR(style);
    }
}

const char *symbol(const char *unicode, const char *ascii)
{
    return has_unicode ? unicode : ascii;
}

/* One character, or one byte as \xNN. */
struct glyph {
    size_t length;
    int width;
    bool escaped;
};

/* Beyond what text_add_visible escapes: what would take no column, or is not in the locale. */
static struct glyph glyph_at(const char *text)
{
    uint32_t code;
    size_t length = decode_character(text, &code);
    bool shows = length > 0 && !steers_display(code) && (has_unicode || length == 1);
    int width = shows ? wcwidth((wchar_t)code) : 0;
    return width > 0 ? (struct glyph){length, width, false}
                     : (struct glyph){1, sizeof "\\xNN" - 1, true};
}

int width_of(const char *text)
{
    int width = 0;
    for (struct glyph glyph; *text; text += glyph.length) {
        glyph = glyph_at(text);
        width += glyph.width;
    }
    return width;
}

size_t bytes_that_fit(const char *text, int width)
{
    size_t length = 0;
    for (struct glyph glyph; text[length]; length += glyph.length) {
        glyph = glyph_at(text + length);
        if ((width -= glyph.width) < 0)
            break;
    }
    return length;
}

struct pen pen_at(struct area area, int row)
{
    return (struct pen){area.top + row, area.left, area.left + area.width, false};
}

struct pen pen_column(struct pen *pen, int width)
{
    struct pen column = *pen;
    if (width < pen->right - pen->left)
        column.right = pen->left + width;
    pen->left = column.right;
    return column;
}

void pen_write_bytes(struct pen *pen, enum style style, const char *text, size_t length)
{
    attrset((int)(pen->highlighted ? A_REVERSE : attributes[style]));
    for (const char *end = text + length; text < end;) {
        struct glyph glyph = glyph_at(text);
        if (pen->left + glyph.width > pen->right)
            return;
        if (glyph.escaped)
            mvprintw(pen->row, pen->left, "\\x%02x", (unsigned char)*text);
        else
            mvaddnstr(pen->row, pen->left, text, (int)glyph.length);
        pen->left += glyph.width;
        text += glyph.length;
    }
}

/* Of the columns that are left for a text that is too long, `thirds` go to its end. */
static void write_cut(struct pen *pen, enum style style, const char *text, int thirds)
{
    const char *mark = symbol("…", "...");
    int width = width_of(text), room = pen->right - pen->left;
    if (width <= room) {
        pen_write_bytes(pen, style, text, strlen(text));
        return;
    }
    room -= width_of(mark);
    pen_write_bytes(pen, style, text, bytes_that_fit(text, room - room * thirds / 3));
    pen_write_bytes(pen, STYLE_ACCENT, mark, strlen(mark));
    for (struct glyph glyph; thirds && *text && width > pen->right - pen->left;
         text += glyph.length) {
        glyph = glyph_at(text);
        width -= glyph.width;
    }
    pen_write_bytes(pen, style, text, thirds ? strlen(text) : 0);
    pen->left = pen->right;
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
    write_cut(pen, style, text, 0);
}

void pen_write_ends(struct pen *pen, enum style style, const char *text)
{
    write_cut(pen, style, text, 2);
}

void pen_write_right(struct pen *pen, enum style style, const char *text)
{
    struct pen edge = *pen;
    edge.left = pen->right - width_of(text);
    if (edge.left < pen->left)
        return;
    pen->right = edge.left;
    pen_write(&edge, style, text);
}

void pen_fill(struct pen pen, enum style style, const char *character)
{
    for (int count = pen.right - pen.left; count > 0; count--)
        pen_write_bytes(&pen, style, character, strlen(character));
}

void pen_rule(struct pen pen, enum style style)
{
    pen_fill(pen, style, symbol("─", "-"));
}

void pen_write_key(struct pen *pen, const char *key, const char *meaning)
{
    if (width_of(key) + 1 + width_of(meaning) > pen->right - pen->left)
        return;
    pen_write(pen, STYLE_KEY, key);
    pen_column(pen, 1);
    pen_write(pen, STYLE_PLAIN, meaning);
    pen_column(pen, 2);
}
