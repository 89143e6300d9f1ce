/* The size of each list follows from the terminal's alone, so one that grows moves no other. */
#include "tools/console/lists.h"

#include <inttypes.h>
#include <sys/param.h>

#include "tools/console/details.h"
#include "tools/console/rows.h"
#include "tools/console/selection.h"
#include "tools/console/wording.h"
#include "util/format.h"

enum { CURSOR_WIDTH = 2 };

static struct area take_rows(struct area *area, int count)
{
    struct area taken = *area;
    taken.height = count;
    area->top += count;
    area->height -= count;
    return taken;
}

static struct area take_columns(struct area *area, int count)
{
    struct area taken = *area;
    taken.width = count - 1;
    area->left += count + 1;
    area->width -= count + 1;
    return taken;
}

/*
 * The index of the first row shown. The cursor keeps its row on the screen, and whatever is added
 * or removed above it moves the others instead.
 */
static int scroll_to_cursor(int *cursor_row, int index, int height)
{
    *cursor_row = MAX(MIN(MIN(*cursor_row, height - 1), index), 0);
    return index - *cursor_row;
}

static struct pen begin_row(struct area area, int row, bool is_selected, bool has_focus)
{
    struct pen pen = pen_at(area, row);
    pen.highlighted = is_selected && has_focus;
    if (pen.highlighted)
        pen_fill(pen, STYLE_PLAIN, " ");
    struct pen mark = pen_column(&pen, CURSOR_WIDTH);
    pen_write(&mark, STYLE_KEY, is_selected ? ">" : "");
    return pen;
}

static void draw_runs(struct console *console, struct area area, struct arena *arena)
{
    const struct model *model = &console->model;
    const struct run *run;
    int index = 0;
    for (run = TAILQ_FIRST(&model->runs); run != model->selected_run; run = TAILQ_NEXT(run, others))
        index++;
    int row = -scroll_to_cursor(&console->run_row, index, area.height);
    TAILQ_FOREACH (run, &model->runs, others) {
        if (row >= 0 && row < area.height)
            draw_run(begin_row(area, row, run == model->selected_run, !model->selected_item), run,
                     arena);
        row++;
    }
}

static void draw_command(struct area area, const struct run *run, struct arena *arena)
{
    struct pen pen = pen_at(area, 0);
    json_object *argv = json_object_object_get(run->command ? run->command : run->start, "argv");
    pen_write(&pen, STYLE_ACCENT, run->end ? "  The run has ended." : "  Now: ");
    pen_write_ends(&pen, STYLE_PLAIN,
                   run->end ? "" : command_within(run, words_of(argv, arena), arena));
}

static void draw_heading(struct area area, const char *title, bool has_focus, int above, int below,
                         struct arena *arena)
{
    struct pen pen = pen_at(area, 0);
    pen_rule(pen, has_focus ? STYLE_ACCENT : STYLE_FAINT);
    pen_column(&pen, 1);
    pen.right--;
    if (below > 0)
        pen_write_right(&pen, STYLE_FAINT, arena_format(arena, " %s%d ", symbol("↓", "v"), below));
    if (above > 0)
        pen_write_right(&pen, STYLE_FAINT, arena_format(arena, " %s%d ", symbol("↑", "^"), above));
    pen_write(&pen, has_focus ? STYLE_KEY : STYLE_STRONG, arena_format(arena, " %s ", title));
}

static const char *why_empty(const struct run *run, enum list_kind kind)
{
    if (kind == LIST_HOOKED && number_in(run->totals, "hooked"))
        return "all before the console opened";
    return run->end ? "none" : "none yet";
}

/* A list without the cursor shows its end. */
static void draw_list(struct console *console, struct area area, enum list_kind kind,
                      const char *title, struct arena *arena)
{
    const struct model *model = &console->model;
    struct shown_items shown = items_to_show(model, kind, arena);
    struct area heading = take_rows(&area, 1);
    bool has_focus = focused_list(model) == kind;
    int top = MAX(shown.count - area.height, 0);
    for (int index = 0; has_focus && index < shown.count; index++)
        if (shown.items[index] == model->selected_item)
            top = scroll_to_cursor(&console->cursor_row, index, area.height);
    draw_heading(heading, title, has_focus, top, shown.count - top - area.height, arena);
    for (int row = 0; row < area.height && top + row < shown.count; row++) {
        const struct item *item = shown.items[top + row];
        draw_item(begin_row(area, row, item == model->selected_item, true), model->selected_run,
                  item, arena);
    }
    if (!shown.count) {
        struct pen pen = begin_row(area, 0, false, false);
        pen_write(&pen, STYLE_FAINT, why_empty(model->selected_run, kind));
    }
}

static void draw_calls(struct console *console, struct area area, struct arena *arena)
{
    json_object *totals = console->model.selected_run->totals;
    int64_t routine = number_in(totals, "routine");
    struct area footer = {area.top + --area.height, area.left + CURSOR_WIDTH, 1,
                          area.width - CURSOR_WIDTH};
    struct pen pen = pen_at(footer, 0);
    draw_list(console, take_columns(&area, area.width / 2), LIST_HOOKED,
              arena_format(arena, "Through the hooks: %" PRId64, number_in(totals, "hooked")),
              arena);
    draw_list(console, area, LIST_ESCAPED,
              arena_format(arena, "Escaped them: %" PRId64, number_in(totals, "escaped")), arena);
    if (routine)
        pen_write_right(
            &pen, STYLE_FAINT,
            arena_format(arena, "%" PRId64 " by the loader or libc are left out", routine));
}

static void draw_details(struct console *console, struct area area, struct arena *arena)
{
    struct page page = {0};
    struct area heading = take_rows(&area, 1);
    area.left += CURSOR_WIDTH;
    area.width -= CURSOR_WIDTH;
    describe_selection(&page, &console->model);
    page_draw(&page, area);
    struct pen pen = pen_at(heading, 0);
    pen_rule(pen, STYLE_FAINT);
    pen.right--;
    if (!page.was_read)
        pen_write_right(&pen, STYLE_FAINT,
                        arena_format(arena, " %s%d ", symbol("↓", "v"), page.rows - area.height));
    console->shows_what_is_allowed =
        page_height_through(&page, ALLOWS_LABEL, area.width) <= area.height;
    page_clear(&page);
}

int height_of_runs(struct area area)
{
    return MAX(MIN(area.height / 7, 6), 1);
}

void draw_lists(struct console *console, struct area area)
{
    struct arena arena = {0};
    const struct run *run = console->model.selected_run;
    bool is_check = run_is_check(run);
    int details = 1 + MIN(area.height / 7, 7);
    draw_runs(console, take_rows(&area, height_of_runs(area)), &arena);
    draw_command(take_rows(&area, 1), run, &arena);
    int lists = area.height - details;
    struct area upper = take_rows(&area, is_check ? (lists * 3 + 2) / 5 : lists * 2 / 5);
    struct area lower = take_rows(&area, lists - upper.height);
    if (is_check)
        draw_calls(console, upper, &arena);
    else
        draw_list(console, upper, LIST_STEPS, "Steps", &arena);
    draw_list(console, take_columns(&lower, lower.width * 2 / 3 - 2), LIST_DENIALS,
              is_check ? "Denials and breaches" : "Denials", &arena);
    draw_list(console, lower, LIST_HOSTS, "Hosts", &arena);
    draw_details(console, area, &arena);
    arena_free(&arena);
}
