#include "tools/console/question.h"

#include <curses.h>
#include <inttypes.h>

#include "base/clock.h"
#include "tools/approve/rows.h"
#include "tools/console/sheet.h"
#include "util/format.h"

enum { BELL_MS = 5000 };

const char *question_request(json_object *event, struct arena *arena)
{
    return arena_format(arena, "%s %s", json_tree_field(event, "action"),
                        json_tree_field(event, "resolved"));
}

void question_describe(struct page *page, json_object *event)
{
    for (const struct question_row *row = question_rows(event, &page->arena); row; row = row->next)
        page_add(page, row->label, row->is_stressed ? STYLE_STRONG : STYLE_PLAIN, row->text);
}

void question_forget(struct console *console)
{
    if (console->question.on_screen)
        console->last_covered = milliseconds_now();
    json_object_put(console->question.event);
    page_clear(&console->question.page);
    console->question = (struct open_question){.set_aside = console->question.set_aside};
}

static void open_question(struct console *console, json_object *event)
{
    struct open_question *question = &console->question;
    int64_t now = milliseconds_now();
    question_forget(console);
    /* Or a run that asks again and again could keep the person from the lists. */
    question->set_aside &= now < console->last_key + IDLE_MS;
    question->event = json_object_get(event);
    question->id = number_in(event, "id");
    question->deadline = now + number_in(event, "timeout") * 1000;
    question_describe(&question->page, event);
    if (now >= console->last_bell + BELL_MS) {
        beep();
        console->last_bell = now;
    }
}

static const char *outcome_of(const char *answer)
{
    static const char *const outcomes[][2] = {
        {"once", "Allowed once"},
        {"run", "Allowed for this run"},
        {"dir", "Allowed for this run, with its directory"},
        {"always", "Allowed"},
        {"no", "Denied"},
    };
    for (size_t i = 0; i < sizeof outcomes / sizeof *outcomes; i++)
        if (strcmp(answer, outcomes[i][0]) == 0)
            return outcomes[i][1];
    return "Withdrawn, or answered elsewhere";
}

static void close_question(struct console *console, json_object *event)
{
    const char *answer = json_tree_field(event, "answer"), *note = json_tree_field(event, "note");
    tell(console, answer[0] ? STYLE_GOOD : STYLE_WARNING, "%s: %s", outcome_of(answer),
         note[0] ? note : question_request(console->question.event, &console->question.page.arena));
    question_forget(console);
}

void question_take_event(struct console *console, json_object *event)
{
    const char *name = json_tree_field(event, "event");
    if (strcmp(name, "question") == 0)
        open_question(console, event);
    else if (console->question.event && number_in(event, "id") == console->question.id &&
             (strcmp(name, "answered") == 0 || strcmp(name, "withdrawn") == 0))
        close_question(console, event);
}

void question_answer(struct console *console, int64_t id, const char *answer)
{
    struct open_question *question = &console->question;
    if (!question->event || question->id != id) {
        tell(console, STYLE_BAD, "That question is no longer open, so nothing was answered.");
        return;
    }
    child_tell(&console->approver,
               arena_format(&question->page.arena, "%" PRId64 " %s", id, answer));
    question->is_answered = true;
}
