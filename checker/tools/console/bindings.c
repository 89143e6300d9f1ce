#include "tools/console/bindings.h"

#include "base/clock.h"
#include "tools/approve/prompt.h"
#include "tools/console/actions.h"
#include "tools/console/details.h"
#include "tools/console/jobs.h"
#include "tools/console/question.h"
#include "tools/console/selection.h"
#include "tools/console/sheet.h"
#include "tools/console/terminal.h"

enum scene scene_of(const struct console *console)
{
    if (console->sheet.title)
        return IN_SHEET;
    return console->question.on_screen ? IN_QUESTION : IN_LISTS;
}

static bool can_refuse(struct console *console)
{
    return !console->question.is_answered && milliseconds_now() >= console->question.deaf_until;
}

static bool can_agree(struct console *console)
{
    return can_refuse(console) && console->question.page.was_read;
}

static bool can_agree_to_directory(struct console *console)
{
    return can_agree(console) && prompt_directory(console->question.event)[0];
}

static bool is_confirmation(struct console *console)
{
    return console->sheet.confirm != NULL;
}

static bool can_confirm(struct console *console)
{
    return is_confirmation(console) && console->sheet.page.was_read &&
           milliseconds_now() >= console->sheet.deaf_until;
}

static bool has_run(struct console *console)
{
    return console->model.selected_run != NULL;
}

static bool is_live(struct console *console)
{
    return has_run(console) && !console->model.selected_run->end;
}

static bool can_resume(struct console *console)
{
    return is_live(console) && job_that_pauses(console, console->model.selected_run);
}

static bool can_pause(struct console *console)
{
    return is_live(console) && !can_resume(console);
}

static bool can_allow(struct console *console)
{
    const struct item *denial = selected(console, LIST_DENIALS);
    return denial && is_live(console) &&
           json_tree_length(json_object_object_get(denial->event, "allow"));
}

static bool can_allow_for_run(struct console *console)
{
    return can_allow(console) && !run_is_check(console->model.selected_run) &&
           !is_set(console->model.selected_item->event, "allowed");
}

static bool is_on_step(struct console *console)
{
    return selected(console, LIST_STEPS) != NULL;
}

static bool has_diff(struct console *console)
{
    return is_on_step(console) || (has_run(console) && !console->model.selected_item &&
                                   console->model.selected_run->lists[LIST_STEPS].length);
}

static bool is_on_cause(struct console *console)
{
    return selected(console, LIST_CAUSES) != NULL;
}

static bool has_details(struct console *console)
{
    return has_run(console) && !is_on_cause(console);
}

static bool has_question(struct console *console)
{
    return console->question.event != NULL;
}

static bool has_long_message(struct console *console)
{
    return console->message_is_cut && console->message.first;
}

static void answer_once(struct console *console)
{
    question_answer(console, console->question.id, "once");
}

static void answer_run(struct console *console)
{
    question_answer(console, console->question.id, "run");
}

static void answer_directory(struct console *console)
{
    question_answer(console, console->question.id, "dir");
}

static void answer_no(struct console *console)
{
    question_answer(console, console->question.id, "no");
}

static void set_question_aside(struct console *console)
{
    console->question.set_aside = true;
    console->question.on_screen = false;
}

static void show_question(struct console *console)
{
    console->question.set_aside = false;
}

static void confirm(struct console *console)
{
    console->sheet.confirm(console);
    sheet_close(console);
}

static void cancel(struct console *console)
{
    if (is_confirmation(console))
        tell(console, STYLE_PLAIN, "Nothing was done.");
    sheet_close(console);
}

static void toggle_cause(struct console *console)
{
    console->model.selected_item->unfolded = !console->model.selected_item->unfolded;
}

static void show_details(struct console *console)
{
    describe_selection(sheet_open(console, "Details"), &console->model);
}

static void show_message(struct console *console)
{
    struct page *page = sheet_open(console, "Message");
    for (const struct page_line *line = console->message.first; line; line = line->next)
        page_add(page, NULL, line->style, line->text);
}

static void show_help(struct console *console)
{
    struct page *page = sheet_open(console, "Keys");
    page_add(page, "Up, Down", STYLE_PLAIN, "move or scroll; so do j, k, PgUp, PgDn, Home and End");
    page_add(page, "Tab", STYLE_PLAIN, "go to the next list; so do Right, and Left to go back");
    for (const struct binding *binding = bindings; binding->key; binding++)
        if (binding->help)
            page_add(page, binding->name, STYLE_PLAIN, binding->help);
}

static void leave(struct console *console)
{
    console->leaving = true;
}

const struct binding bindings[] = {
    {'o', IN_QUESTION, "o", "once", "question: allow this call", can_agree, answer_once},
    {'r', IN_QUESTION, "r", "this run", "question: allow it until the run ends", can_agree,
     answer_run},
    {'w', IN_QUESTION, "w", "whole dir", "question: allow its whole directory until the run ends",
     can_agree_to_directory, answer_directory},
    {'s', IN_QUESTION, "s", "always", "question: always allow it, and save that in the policy",
     can_agree, answer_always},
    {'n', IN_QUESTION, "n", "no", "question: deny it", can_refuse, answer_no},
    {KEY_ESCAPE, IN_QUESTION, "Esc", "later", "question: set it aside", NULL, set_question_aside},
    {'v', IN_LISTS, "v", "question", "question: bring it back", has_question, show_question},
    {'a', IN_LISTS, "a", "allow for this run", "denial: allow it until the run ends",
     can_allow_for_run, allow_for_run},
    {'A', IN_LISTS, "A", "for good", "denial: allow it for good, in the policy", can_allow,
     allow_for_good},
    {'d', IN_LISTS, "d", "diff", "step or run: show its diff", has_diff, show_diff},
    {'u', IN_LISTS, "u", "go back", "step: go back to before it", is_on_step, go_back},
    {'p', IN_LISTS | IN_QUESTION, "p", "pause", "run: pause it, or let it go on", can_pause,
     pause_run},
    {'p', IN_LISTS | IN_QUESTION, "p", "resume", NULL, can_resume, resume_run},
    {'x', IN_LISTS | IN_QUESTION, "x", "end", "run: end it", is_live, stop_run},
    {'\n', IN_LISTS, "Enter", "all or few", NULL, is_on_cause, toggle_cause},
    {'\n', IN_LISTS, "Enter", "details", "show the selection in full, or all denials of a cause",
     has_details, show_details},
    {'m', IN_LISTS | IN_QUESTION, "m", NULL, "show the last message in full", has_long_message,
     show_message},
    {'y', IN_SHEET, "y", "", "confirm; n or Esc cancels", can_confirm, confirm},
    {'n', IN_SHEET, "n", "cancel", NULL, is_confirmation, cancel},
    {KEY_ESCAPE, IN_SHEET, "Esc", "back", NULL, NULL, cancel},
    {'q', IN_SHEET, "q", NULL, NULL, NULL, cancel},
    {'?', IN_LISTS | IN_QUESTION, "?", NULL, NULL, NULL, show_help},
    {'q', IN_LISTS | IN_QUESTION, "q", NULL, "leave; runs go on, also those that you paused here",
     NULL, leave},
    {0},
};
