#include "tools/console/selection.h"

#include <sys/param.h>

#include "base/clock.h"

enum { FEW_DENIALS = 3, SOME_DENIALS = 8 };

struct item *selected(const struct console *console, enum list_kind kind)
{
    struct item *item = console->model.selected_item;
    return item && item->kind == kind ? item : NULL;
}

enum list_kind focused_list(const struct model *model)
{
    if (!model->selected_item)
        return LIST_COUNT;
    return model->selected_item->kind == LIST_CAUSES ? LIST_DENIALS : model->selected_item->kind;
}

/* A cause shows its latest denials. While the cursor is among them, none gives way to another. */
static void add_cause(struct shown_items *shown, const struct model *model, struct item *cause)
{
    struct item *denial;
    if (focused_list(model) != LIST_DENIALS)
        cause->first_shown = MAX(cause->ordinal - FEW_DENIALS, 0);
    shown->items[shown->count++] = cause;
    TAILQ_FOREACH (denial, &model->selected_run->lists[LIST_DENIALS].items, others) {
        int place = denial->ordinal - cause->first_shown;
        if (denial->cause == cause && (cause->unfolded || (place >= 0 && place < SOME_DENIALS)))
            shown->items[shown->count++] = denial;
    }
}

struct shown_items items_to_show(const struct model *model, enum list_kind kind,
                                 struct arena *arena)
{
    const struct list *lists = model->selected_run->lists;
    size_t most = lists[kind].length + lists[LIST_CAUSES].length;
    struct shown_items shown = {arena_take(arena, most * sizeof(struct item *)), 0};
    struct item *item;
    TAILQ_FOREACH (item, &lists[kind == LIST_DENIALS ? LIST_CAUSES : kind].items, others) {
        if (kind == LIST_DENIALS)
            add_cause(&shown, model, item);
        else if (kind != LIST_STEPS || is_set(item->event, "listed") ||
                 item == model->selected_item)
            shown.items[shown.count++] = item;
    }
    return shown;
}

static void move_among_runs(struct console *console, int rows)
{
    struct model *model = &console->model;
    for (int step = rows < 0 ? -1 : 1; rows; rows -= step) {
        struct run *next = step > 0 ? TAILQ_NEXT(model->selected_run, others)
                                    : TAILQ_PREV(model->selected_run, runs, others);
        if (!next)
            break;
        model->selected_run = next;
        console->run_row += step;
    }
}

static void move_among_items(struct console *console, int rows)
{
    struct model *model = &console->model;
    struct arena arena = {0};
    struct shown_items shown = items_to_show(model, focused_list(model), &arena);
    int from = 0;
    while (from < shown.count && shown.items[from] != model->selected_item)
        from++;
    int to = MAX(MIN(from + rows, shown.count - 1), 0);
    model->selected_item = shown.items[to];
    console->cursor_row += to - from;
    arena_free(&arena);
}

void move_cursor(struct console *console, int rows)
{
    if (console->model.selected_item)
        move_among_items(console, rows);
    else if (console->model.selected_run)
        move_among_runs(console, rows);
    console->last_move = milliseconds_now();
}

/* The cursor starts on the last item, which is the latest. */
void move_focus(struct console *console, int direction)
{
    enum { RUNS = LIST_HOSTS + 1, STOPS };
    struct model *model = &console->model;
    struct arena arena = {0};
    struct shown_items shown = {0};
    int stop = model->selected_item ? (int)focused_list(model) : RUNS;
    while (model->selected_run && !shown.count &&
           (stop = (stop + direction + STOPS) % STOPS) != RUNS)
        shown = items_to_show(model, (enum list_kind)stop, &arena);
    model->selected_item = shown.count ? shown.items[shown.count - 1] : NULL;
    console->cursor_row = ANY_ROW;
    console->last_move = milliseconds_now();
    arena_free(&arena);
}
