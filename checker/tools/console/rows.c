#include "tools/console/rows.h"

#include <inttypes.h>

#include "base/text.h"
#include "load/launch.h"
#include "tools/console/wording.h"
#include "util/format.h"

enum { GAP = 2, STATE_WIDTH = 9, LAYER_WIDTH = 6, TALLY_WIDTH = 20 };

/* A column of this width, with a gap at its end. */
static struct pen *column(struct pen *pen, int width, struct arena *arena)
{
    struct pen *taken = arena_take(arena, sizeof *taken);
    *taken = pen_column(pen, width - 1);
    pen_column(pen, 1);
    return taken;
}

static void write_count(struct pen *pen, int64_t count, struct arena *arena)
{
    if (count > 1)
        pen_write_right(pen, STYLE_FAINT,
                        arena_format(arena, " %s%" PRId64, symbol("×", "x"), count));
}

static void write_state(struct pen *pen, const struct run *run, struct arena *arena)
{
    int64_t status = number_in(run->end, "status");
    if (is_set(run->end, "lost"))
        pen_write(pen, STYLE_BAD, "killed");
    else if (run->end)
        pen_write(pen, status ? STYLE_BAD : STYLE_FAINT,
                  arena_format(arena, "exit %" PRId64, status));
    else if (run->paused)
        pen_write(pen, STYLE_WARNING, "paused");
    else if (run->lists[LIST_QUESTIONS].length)
        pen_write(pen, STYLE_ALERT, "ASKS");
    else
        pen_write(pen, STYLE_GOOD, "running");
}

void draw_run(struct pen pen, const struct run *run, struct arena *arena)
{
    int64_t breaches = number_in(run->totals, "breaches");
    write_state(column(&pen, STATE_WIDTH, arena), run, arena);
    pen_write(column(&pen, LAYER_WIDTH, arena), STYLE_FAINT, json_tree_field(run->start, "layer"));
    int shared = pen.right - pen.left - TALLY_WIDTH;
    pen_write(column(&pen, shared * 3 / 5, arena), STYLE_STRONG,
              short_command(run_command(run, arena)));
    pen_write_ends(column(&pen, shared * 2 / 5, arena), STYLE_PLAIN,
                   short_path(run, json_tree_field(run->start, "workspace"), arena));
    pen_write_right(&pen, STYLE_FAINT, arena_format(arena, " %s", launch_short_id(run->id)));
    if (breaches)
        pen_write(&pen, STYLE_BAD, counted(breaches, "breach", "breaches", arena));
    else if (run->denied)
        pen_write(&pen, STYLE_WARNING, counted(run->denied, "denied", "denied", arena));
}

static void draw_step(struct pen pen, const struct run *run, json_object *step, struct arena *arena)
{
    bool undone = is_set(step, "undone");
    const char *command = command_within(run, json_tree_field(step, "command"), arena);
    pen_write(&pen, STYLE_ACCENT, arena_format(arena, "%2s ", json_tree_field(step, "step")));
    pen_write_ends(column(&pen, (pen.right - pen.left) / 2, arena),
                   undone ? STYLE_FAINT : STYLE_PLAIN, step_title(step, command, arena));
    pen_write(&pen, STYLE_WARNING, undone ? "undone: " : "");
    pen_write(&pen, undone ? STYLE_FAINT : STYLE_GOOD, step_changes(run, step, arena));
}

static void draw_host(struct pen pen, const struct item *host, struct arena *arena)
{
    bool allowed = is_set(host->event, "allowed");
    write_count(&pen, host->count, arena);
    pen_write(&pen, allowed ? STYLE_GOOD : STYLE_BAD, allowed ? "ok " : "no ");
    pen_write_ends(&pen, STYLE_PLAIN, host_name(host->event, arena));
}

static void draw_cause(struct pen pen, const struct item *cause, struct arena *arena)
{
    if (cause->ordinal > 1)
        pen_write_right(&pen, STYLE_FAINT, arena_format(arena, " %d targets", cause->ordinal));
    pen_write_ends(&pen, is_set(cause->event, "breach") ? STYLE_BAD : STYLE_WARNING,
                   cause_name(cause->event, arena));
}

/* The program gets a third of the row at most, so that its name cannot crowd the target out. */
static void draw_request(struct pen pen, const struct run *run, const struct item *item,
                         enum style style, struct arena *arena)
{
    const char *program = last_component(json_tree_field(item->event, "program"));
    const char *target = short_path(run, json_tree_field(item->event, "target"), arena);
    int most = (pen.right - pen.left) / 3, wanted = width_of(program) + 1;
    write_count(&pen, item->count, arena);
    struct pen by = pen;
    pen.right -= wanted < most ? wanted : most;
    by.left = pen.right + 1;
    pen_write(&by, STYLE_FAINT, program);
    pen_write(&pen, style, arena_format(arena, "%s ", json_tree_field(item->event, "action")));
    pen_write_ends(&pen, style, is_set(item->event, "others") ? "(further targets)" : target);
}

static void draw_denial(struct pen pen, const struct run *run, const struct item *denial,
                        struct arena *arena)
{
    bool allowed = is_set(denial->event, "allowed");
    pen_column(&pen, GAP);
    pen_write(&pen, STYLE_GOOD, allowed ? "now allowed: " : "");
    draw_request(pen, run, denial, allowed ? STYLE_FAINT : STYLE_PLAIN, arena);
}

static void draw_call(struct pen pen, const struct run *run, const struct item *call,
                      struct arena *arena)
{
    bool denied = strcmp(json_tree_field(call->event, "verdict"), "deny") == 0;
    if (is_set(call->event, "breach"))
        pen_write(&pen, STYLE_BAD, "BREACH ");
    else if (denied)
        pen_write(&pen, STYLE_WARNING, "denied ");
    draw_request(pen, run, call,
                 denied || is_set(call->event, "breach") ? STYLE_STRONG : STYLE_PLAIN, arena);
}

void draw_item(struct pen pen, const struct run *run, const struct item *item, struct arena *arena)
{
    switch (item->kind) {
    case LIST_STEPS:
        draw_step(pen, run, item->event, arena);
        break;
    case LIST_HOSTS:
        draw_host(pen, item, arena);
        break;
    case LIST_CAUSES:
        draw_cause(pen, item, arena);
        break;
    case LIST_DENIALS:
        draw_denial(pen, run, item, arena);
        break;
    default:
        draw_call(pen, run, item, arena);
    }
}
