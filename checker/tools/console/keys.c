#include "tools/console/keys.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/sys.h"
#include "tools/console/bindings.h"
#include "tools/console/selection.h"
#include "tools/console/sheet.h"

enum { PAGE_IN_LIST = 5, FAR = ANY_ROW, KEY_REDRAW = 'L' & 0x1f };

/* How far a key moves, or 0. */
static int rows_for(int key, int page)
{
    const int moves[][2] = {{KEY_UP, -1}, {'k', -1},          {KEY_DOWN, 1},
                            {'j', 1},     {KEY_PPAGE, -page}, {KEY_NPAGE, page},
                            {' ', page},  {KEY_HOME, -FAR},   {KEY_END, FAR}};
    for (size_t i = 0; i < COUNT(moves); i++)
        if (moves[i][0] == key)
            return moves[i][1];
    return 0;
}

static int direction_for(int key)
{
    return (key == '\t' || key == KEY_RIGHT) - (key == KEY_BTAB || key == KEY_LEFT);
}

static bool only_moves(const struct typing *typing)
{
    for (size_t i = 0; i < typing->count; i++)
        if (!rows_for(typing->keys[i], 1) && !direction_for(typing->keys[i]))
            return false;
    return !typing->overflowed;
}

static void take_move(struct console *console, int key)
{
    enum scene scene = scene_of(console);
    struct page *page = scene == IN_SHEET ? &console->sheet.page : &console->question.page;
    if (scene != IN_LISTS) {
        page_scroll(page, rows_for(key, MAX(page->rows_shown - 1, 1)));
        return;
    }
    page_clear(&console->message);
    if (direction_for(key))
        move_focus(console, direction_for(key));
    else
        move_cursor(console, rows_for(key, PAGE_IN_LIST));
}

static bool works_now(struct console *console, const struct binding *binding)
{
    return binding->scenes & scene_of(console) && (!binding->applies || binding->applies(console));
}

/* Whoever types on, or holds a key down, has not read the screen, so each key starts the wait anew.
 */
static void refuse_typing(struct console *console, const char *why)
{
    int64_t later = milliseconds_now() + REACTION_MS;
    console->question.deaf_until = later;
    console->sheet.deaf_until = later;
    tell(console, STYLE_WARNING, "%s", why);
}

static const char *why_not(const struct console *console)
{
    enum scene scene = scene_of(console);
    if (scene == IN_QUESTION)
        return "That key was not taken. Read the question first, or set it aside with Esc.";
    return scene == IN_SHEET ? "That key was not taken."
                             : "That key does nothing here; ? lists them.";
}

/* Any other suggests words that were meant for another window. */
static bool is_bound(int key)
{
    const struct binding *binding = bindings;
    while (binding->key && binding->key != key)
        binding++;
    return binding->key != 0;
}

static void take_key(struct console *console, int key)
{
    const struct binding *binding = bindings;
    while (binding->key && (binding->key != key || !works_now(console, binding)))
        binding++;
    bool only_closes = key == KEY_ESCAPE || key == 'q';
    if (key == KEY_REDRAW) {
        clearok(curscr, true);
    } else if (!binding->key) {
        if (!is_bound(key))
            console->deaf_until = console->last_key + REACTION_MS;
        refuse_typing(console, why_not(console));
    } else if (!only_closes &&
               (console->is_too_small || milliseconds_now() < console->deaf_until)) {
        refuse_typing(console, "That key came too soon, and was not taken.");
    } else {
        if (key != 'm')
            page_clear(&console->message);
        binding->act(console);
    }
}

void keys_take(struct console *console, const struct typing *typing)
{
    console->leaving |= typing->interrupted;
    if (!typing->count)
        return;
    console->last_key = milliseconds_now();
    if (only_moves(typing)) {
        for (size_t i = 0; i < typing->count; i++)
            take_move(console, typing->keys[i]);
    } else if (typing->count == 1) {
        take_key(console, typing->keys[0]);
    } else {
        console->deaf_until = console->last_key + REACTION_MS;
        refuse_typing(console, "Several keys came at once, as in a paste, and none was taken.");
    }
}

void keys_draw(struct console *console, struct pen pen)
{
    enum scene scene = scene_of(console);
    const struct page *page = scene == IN_SHEET ? &console->sheet.page : &console->question.page;
    bool decides = scene == IN_QUESTION || console->sheet.confirm;
    if (scene == IN_LISTS && console->model.selected_run)
        pen_write_key(&pen, "Tab", "next list");
    if (scene != IN_LISTS && decides && !page->was_read)
        pen_write_key(&pen, symbol("↓", "Down"), "read to the end first");
    else if (scene == IN_SHEET && page->rows > page->rows_shown)
        pen_write_key(&pen, symbol("↑↓", "Up/Down"), "scroll");
    for (const struct binding *binding = bindings; binding->key; binding++)
        if (binding->label && works_now(console, binding))
            pen_write_key(&pen, binding->name,
                          binding->label[0] ? binding->label : console->sheet.yes);
}
