#include "tools/console/jobs.h"

#include <errno.h>

#include "base/text.h"
#include "tools/console/sheet.h"

enum { MOST_OUTPUT_SHOWN = 1024 * 1024 };

struct job *job_start(struct console *console, enum job_kind kind, const char *const *words)
{
    struct job *job = console->jobs;
    while (job < console->jobs + MOST_JOBS && job->child.pid)
        job++;
    if (job == console->jobs + MOST_JOBS) {
        tell(console, STYLE_BAD, "Too many commands are still at work; try again.");
        return NULL;
    }
    *job = (struct job){.kind = kind};
    if (child_spawn(&job->child, words, false))
        return job;
    tell(console, STYLE_BAD, "Cannot start agentguard %s: %s", words[0], strerror(errno));
    return NULL;
}

struct job *job_that_pauses(struct console *console, const struct run *run)
{
    for (struct job *job = console->jobs; job < console->jobs + MOST_JOBS; job++)
        if (job->child.pid && job->kind == JOB_PAUSE && job->child.input >= 0 &&
            strcmp(job->run, run->id) == 0)
            return job;
    return NULL;
}

static void add_stream(struct page *page, const struct child_stream *stream,
                       enum style (*style_of)(const char *line))
{
    size_t length = stream->length - stream->taken;
    page_add_output(page, child_text(stream),
                    length < MOST_OUTPUT_SHOWN ? length : MOST_OUTPUT_SHOWN, style_of);
    if (length > MOST_OUTPUT_SHOWN)
        page_add(page, NULL, STYLE_ALERT, "The rest is too long to show. Run the command itself.");
}

void tell_output(struct console *console, enum style style, const struct child *child)
{
    page_clear(&console->message);
    add_stream(&console->message, &child->errors, NULL);
    add_stream(&console->message, &child->output, NULL);
    for (struct page_line *line = console->message.first; line; line = line->next)
        line->style = style;
}

static enum style style_in_diff(const char *line)
{
    if (starts_with(line, "diff ") || starts_with(line, "+++ ") || starts_with(line, "--- "))
        return STYLE_STRONG;
    switch (line[0]) {
    case '+':
        return STYLE_GOOD;
    case '-':
        return STYLE_BAD;
    case '@':
        return STYLE_ACCENT;
    case '#':
        return STYLE_WARNING;
    default:
        return STYLE_PLAIN;
    }
}

static enum style style_in_plan(const char *line)
{
    bool stays = starts_with(line, "  CONFLICT") || starts_with(line, "  NOT SAVED");
    return stays ? STYLE_WARNING : STYLE_PLAIN;
}

static void confirm_undo(struct console *console)
{
    struct job *job = console->sheet.job;
    job->confirmed = true;
    child_tell(&job->child, "y");
    tell(console, STYLE_FAINT, "Going back...");
}

/* `undo` holds the run's changes while it asks, so its plan cannot grow behind the sheet. */
static void show_plan(struct console *console, struct job *job)
{
    struct page *page = &console->sheet.page;
    while (child_read(&job->child))
        continue;
    job->asked = true;
    add_stream(page, &job->child.output, style_in_plan);
    page_add(page, NULL, STYLE_PLAIN, "");
    add_stream(page, &job->child.errors, NULL);
    job->child.output.taken = job->child.output.length;
    job->child.errors.taken = job->child.errors.length;
    sheet_ask(console, "go back", confirm_undo);
}

static void fill_sheet(struct console *console, const struct job *job)
{
    struct page *page = &console->sheet.page;
    add_stream(page, &job->child.errors, NULL);
    add_stream(page, &job->child.output, job->kind == JOB_DIFF ? style_in_diff : style_in_plan);
    if (!page->first)
        page_add(page, NULL, STYLE_PLAIN, "There is no change to show.");
    console->sheet.job = NULL;
    console->sheet.confirm = NULL;
}

static void finish(struct console *console, struct job *job)
{
    int status = child_reap(&job->child);
    bool has_spoken = child_text(&job->child.errors)[0] || child_text(&job->child.output)[0];
    if (console->sheet.job == job) {
        fill_sheet(console, job);
    } else if (job->kind == JOB_PLAIN || job->kind == JOB_PAUSE || job->confirmed) {
        if (has_spoken)
            tell_output(console, status ? STYLE_BAD : STYLE_GOOD, &job->child);
        else if (status)
            tell(console, STYLE_BAD, "The command ended with status %d.", status);
    }
    if (job->confirmed && status == 0)
        model_mark_undone(&console->model, job->run, job->step);
    child_forget(&job->child);
}

bool jobs_attend(struct console *console)
{
    bool changed = false;
    for (struct job *job = console->jobs; job < console->jobs + MOST_JOBS; job++) {
        if (!child_read(&job->child))
            continue;
        changed = true;
        if (job->kind == JOB_PAUSE && child_next_line(&job->child) && job->child.input >= 0)
            tell(console, STYLE_WARNING, "Paused, until you press p again or leave the console.");
        if (job->kind == JOB_UNDO && console->sheet.job == job && !job->asked &&
            ends_with(child_text(&job->child.errors), "[y/N] "))
            show_plan(console, job);
        if (child_has_ended(&job->child))
            finish(console, job);
    }
    return changed;
}
