#include "tools/console/actions.h"

#include <bsd/string.h>

#include "base/clock.h"
#include "tools/console/details.h"
#include "tools/console/jobs.h"
#include "tools/console/question.h"
#include "tools/console/selection.h"
#include "tools/console/sheet.h"
#include "tools/console/wording.h"
#include "util/format.h"
#include "util/quote.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void start_plain(struct console *console, const char *const *words)
{
    if (job_start(console, JOB_PLAIN, words))
        tell(console, STYLE_FAINT, "Waiting for agentguard %s...", words[0]);
}

static void start_confirmed(struct console *console)
{
    start_plain(console, console->sheet.words);
}

/* The sheet keeps the very words that it shows. */
static void confirm_command(struct console *console, const char *yes, const char *const *words)
{
    struct sheet *sheet = &console->sheet;
    struct arena *arena = &sheet->page.arena;
    for (size_t i = 0; words[i]; i++)
        sheet->words[i] = arena_copy(arena, words[i]);
    page_add(&sheet->page, NULL, STYLE_PLAIN, "");
    page_add(&sheet->page, "y runs", STYLE_STRONG,
             arena_format(arena, "agentguard %s", shell_line(arena, (char *const *)words)));
    sheet_ask(console, yes, start_confirmed);
}

/* One key is enough only if all that it allows is in sight, and did not just slide there. */
static bool is_plain_to_see(const struct console *console, json_object *denial)
{
    int64_t lately = milliseconds_now() - REACTION_MS;
    return console->shows_what_is_allowed && !json_tree_field(denial, "warning")[0] &&
           console->last_covered < lately &&
           (console->last_move < lately ||
            console->model.selected_run->last_new_denial < console->last_move - REACTION_MS);
}

static void allow(struct console *console, bool for_good)
{
    const struct run *run = console->model.selected_run;
    json_object *denial = console->model.selected_item->event;
    json_object *request = json_object_object_get(denial, "allow");
    const char *words[MOST_WORDS] = {"allow", "--run", run->id, "--reason", "allowed in watch"};
    size_t count = 5;
    if (for_good)
        words[count++] = "--save";
    for (size_t i = 0; i < json_tree_length(request) && count < MOST_WORDS - 1; i++)
        words[count++] = json_tree_text(json_object_array_get_idx(request, i));
    if (!for_good && is_plain_to_see(console, denial)) {
        start_plain(console, words);
        return;
    }
    struct page *page = sheet_open(console, for_good ? "Allow this for good, in the policy?"
                                                     : "Allow this until the run ends?");
    describe_selection(page, &console->model);
    page_add(page, "workspace", STYLE_PLAIN, json_tree_field(run->start, "workspace"));
    confirm_command(console, "allow", words);
}

void allow_for_run(struct console *console)
{
    allow(console, false);
}

void allow_for_good(struct console *console)
{
    allow(console, true);
}

/* The sheet opens at once, and fills when the command has spoken. */
static void start_on_sheet(struct console *console, enum job_kind kind, const char *title,
                           const char *const *words)
{
    const struct item *step = selected(console, LIST_STEPS);
    struct job *job = job_start(console, kind, words);
    if (!job)
        return;
    strlcpy(job->run, console->model.selected_run->id, sizeof job->run);
    job->step = step ? number_in(step->event, "step") : 0;
    sheet_open(console, title);
    console->sheet.job = job;
}

void show_diff(struct console *console)
{
    const struct item *step = selected(console, LIST_STEPS);
    const char *number = step ? json_tree_field(step->event, "step") : NULL;
    struct arena arena = {0};
    start_on_sheet(
        console, JOB_DIFF,
        step ? arena_format(&arena, "Diff of step %s", number) : "Diff of the run",
        WORDS("diff", "--run", console->model.selected_run->id, step ? "--step" : NULL, number));
    arena_free(&arena);
}

void go_back(struct console *console)
{
    const char *number = json_tree_field(console->model.selected_item->event, "step");
    struct arena arena = {0};
    start_on_sheet(console, JOB_UNDO, arena_format(&arena, "Go back to before step %s?", number),
                   WORDS("undo", "--run", console->model.selected_run->id, "--since", number));
    arena_free(&arena);
}

void pause_run(struct console *console)
{
    const char *id = console->model.selected_run->id;
    struct job *job = job_start(console, JOB_PAUSE, WORDS("pause", "--run", id));
    if (job)
        strlcpy(job->run, id, sizeof job->run);
}

void resume_run(struct console *console)
{
    child_close_input(&job_that_pauses(console, console->model.selected_run)->child);
    tell(console, STYLE_GOOD, "Resumed.");
}

void stop_run(struct console *console)
{
    const struct run *run = console->model.selected_run;
    struct page *page = sheet_open(console, "End this run?");
    describe_run(page, run);
    confirm_command(console, "end it", WORDS("stop", "--run", run->id));
}

static void send_always(struct console *console)
{
    question_answer(console, console->sheet.question, "always");
}

void answer_always(struct console *console)
{
    question_describe(sheet_open(console, "Always allow this, and save that in the policy?"),
                      console->question.event);
    console->sheet.question = console->question.id;
    sheet_ask(console, "allow and save", send_always);
}
