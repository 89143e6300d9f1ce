#include "tools/console/view.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/sys.h"
#include "load/launch.h"
#include "tools/console/keys.h"
#include "tools/console/lists.h"
#include "tools/console/question.h"
#include "tools/console/wording.h"
#include "util/format.h"

enum { FEWEST_COLUMNS = 40, FEWEST_LINES = 12, MARGIN = 2 };

static struct area indented(struct area area)
{
    return (struct area){area.top, area.left + MARGIN, area.height, area.width - MARGIN};
}

static const char *count_of_runs(const struct model *model, struct arena *arena)
{
    const struct run *run;
    int live = 0, ended = 0;
    TAILQ_FOREACH (run, &model->runs, others) {
        live += !run->end;
        ended += run->end != NULL;
    }
    if (!ended)
        return live ? arena_format(arena, "%d live", live) : "";
    return arena_format(arena, "%d live, %d ended", live, ended);
}

static void draw_title(const struct console *console, struct pen pen, struct arena *arena)
{
    bool waits = console->question.event && !console->question.on_screen;
    enum style style = waits && !console->sheet.question ? STYLE_ALERT : STYLE_BAR;
    pen_fill(pen, style, " ");
    pen_write_right(&pen, style, console->sheet.title ? "" : " ? help  q quit ");
    pen_write(&pen, style, " agentguard watch   ");
    if (style == STYLE_ALERT) {
        pen_write(&pen, style, "A QUESTION WAITS: ");
        pen_write_ends(&pen, style, question_request(console->question.event, arena));
    } else {
        pen_write(&pen, style, count_of_runs(&console->model, arena));
    }
}

static void draw_welcome(struct area area)
{
    static const char *const lines[] = {
        "",
        "No runs yet. Start one in another terminal:",
        "",
        "    agentguard claude",
        "    agentguard run -- COMMAND",
        "    agentguard check -- COMMAND",
        "",
        "It will show here, with its steps, hosts, denials and questions.",
    };
    struct page page = {0};
    for (size_t i = 0; i < COUNT(lines); i++)
        page_add(&page, NULL, lines[i][0] == ' ' ? STYLE_ACCENT : STYLE_PLAIN, lines[i]);
    page_draw(&page, indented(area));
    page_clear(&page);
}

/* A page under a bar, over whatever was there. */
static void draw_framed(struct page *page, struct area area, enum style style, const char *title,
                        struct arena *arena)
{
    struct pen bar = pen_at(area, 0);
    area.top++;
    area.height--;
    for (int row = 0; row < area.height; row++)
        pen_fill(pen_at(area, row), STYLE_PLAIN, " ");
    page_draw(page, indented(area));
    if (style == STYLE_ALERT)
        pen_fill(bar, style, " ");
    else
        pen_rule(bar, STYLE_ACCENT);
    pen_column(&bar, 1);
    if (page->rows > area.height)
        pen_write_right(&bar, style,
                        arena_format(arena, " %d-%d of %d ", page->top + 1, page->top + area.height,
                                     page->rows));
    pen_write(&bar, style, arena_format(arena, " %s ", title));
}

static void draw_sheet(struct sheet *sheet, struct area area, struct arena *arena)
{
    draw_framed(&sheet->page, area, sheet->confirm ? STYLE_ALERT : STYLE_KEY, sheet->title, arena);
    if (!sheet->page.first) {
        struct pen pen = pen_at(indented(area), 1);
        pen_write(&pen, STYLE_FAINT, "Working...");
    }
}

static int64_t seconds_left(const struct open_question *question)
{
    return MAX(question->deadline - milliseconds_now() + 999, 0) / 1000;
}

/* It covers the lists from below, and moves none of them. */
static void draw_question(struct open_question *question, struct area area, struct arena *arena)
{
    int height = MIN(page_height(&question->page, area.width - MARGIN) + 1,
                     area.height - height_of_runs(area));
    area.top += area.height - height;
    area.height = height;
    draw_framed(&question->page, area, STYLE_ALERT,
                arena_format(arena, "QUESTION from run %s, %" PRId64 " s left",
                             launch_short_id(json_tree_field(question->event, "run")),
                             seconds_left(question)),
                arena);
}

static void draw_message(struct console *console, struct pen pen)
{
    const struct page_line *line = console->message.first;
    console->message_is_cut = line && (line->next || width_of(line->text) > pen.right - pen.left);
    if (console->message_is_cut && !console->sheet.title)
        pen_write_right(&pen, STYLE_KEY, "  m more");
    if (line)
        pen_write_ends(&pen, line->style, line->text);
}

static void draw_everything(struct console *console, struct area screen, struct arena *arena)
{
    struct area body = {1, 0, screen.height - 3, screen.width};
    draw_title(console, pen_at(screen, 0), arena);
    if (console->sheet.title)
        draw_sheet(&console->sheet, body, arena);
    else if (console->model.selected_run)
        draw_lists(console, body);
    else
        draw_welcome(body);
    if (console->question.on_screen)
        draw_question(&console->question, body, arena);
    draw_message(console, pen_at(indented(screen), screen.height - 2));
    keys_draw(console, pen_at(indented(screen), screen.height - 1));
}

static void draw_too_small(const struct console *console, struct area screen, struct arena *arena)
{
    struct page page = {0};
    if (console->question.event)
        page_add(&page, NULL, STYLE_ALERT, "A QUESTION WAITS");
    page_add(&page, NULL, STYLE_PLAIN,
             arena_format(arena, "Too small: needs %dx%d", FEWEST_COLUMNS, FEWEST_LINES));
    page_draw(&page, screen);
    page_clear(&page);
}

/* `drawn` is when the frame was begun. */
static int64_t next_change(const struct console *console, int64_t drawn)
{
    const struct open_question *question = &console->question;
    int64_t tick = question->deadline - (seconds_left(question) - 1) * 1000, next = 0;
    int64_t times[] = {question->deaf_until, console->sheet.deaf_until,
                       question->on_screen ? tick : 0};
    for (size_t i = 0; i < COUNT(times); i++)
        if (times[i] > drawn && (!next || times[i] < next))
            next = times[i];
    return next;
}

int64_t view_draw(struct console *console)
{
    struct open_question *question = &console->question;
    struct area screen = {0, 0, LINES, COLS};
    struct arena arena = {0};
    int64_t now = milliseconds_now();
    console->is_too_small = COLS < FEWEST_COLUMNS || LINES < FEWEST_LINES;
    bool shows =
        question->event && !question->set_aside && !console->sheet.title && !console->is_too_small;
    bool appears = shows && !question->on_screen;
    question->on_screen = shows;
    question->deaf_until = appears ? INT64_MAX : question->deaf_until;
    erase();
    if (console->is_too_small)
        draw_too_small(console, screen, &arena);
    else
        draw_everything(console, screen, &arena);
    refresh();
    /* From when the terminal has it, which on a slow line is later. */
    question->deaf_until = appears ? milliseconds_now() + REACTION_MS : question->deaf_until;
    arena_free(&arena);
    return next_change(console, now);
}
