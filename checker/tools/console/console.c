#include "tools/console/console.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/status.h"
#include "base/sys.h"
#include "tools/console/jobs.h"
#include "tools/console/keys.h"
#include "tools/console/question.h"
#include "tools/console/sheet.h"
#include "tools/console/terminal.h"
#include "tools/console/view.h"
#include "util/output.h"

/* However fast events come. A key is answered at once. */
enum { FRAME_MS = 200 };

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

/* Signals come only while the loop waits, with the mask that this returns, so none is missed. */
static sigset_t take_signals(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked, waiting;
    sigemptyset(&blocked);
    sigemptyset(&waiting);
    sigaddset(&blocked, SIGWINCH);
    for (size_t i = 0; i < COUNT(endings); i++) {
        sigaddset(&blocked, endings[i]);
        signal(endings[i], note_signal);
    }
    signal(SIGPIPE, SIG_IGN); /* inherited, so that an undo outlives its reader */
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    return waiting;
}

static size_t add_waits(struct pollfd *waits, const struct child *child)
{
    waits[0] = (struct pollfd){.fd = child->output.fd, .events = POLLIN};
    waits[1] = (struct pollfd){.fd = child->errors.fd, .events = POLLIN};
    return child->pid ? 2 : 0;
}

/* Until `deadline` at the latest, or with 0 for as long as it takes. */
static void await_news(struct console *console, int64_t deadline, const sigset_t *mask)
{
    struct pollfd waits[1 + 2 * (2 + MOST_JOBS)] = {{.fd = STDIN_FILENO, .events = POLLIN}};
    size_t count = 1;
    count += add_waits(waits + count, &console->feed);
    count += add_waits(waits + count, &console->approver);
    for (size_t i = 0; i < MOST_JOBS; i++)
        count += add_waits(waits + count, &console->jobs[i].child);
    int64_t now = milliseconds_now(), left = deadline > now ? deadline - now : 0;
    struct timespec limit = {left / 1000, left % 1000 * 1000000};
    if (ppoll(waits, count, deadline ? &limit : NULL, mask) > 0 &&
        waits[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        console->leaving = true;
}

/* A run that has ended gives way to one that starts, unless the person is busy with it. */
static void follow_new_run(struct console *console, struct run *run)
{
    const struct run *selected = console->model.selected_run;
    int64_t now = milliseconds_now();
    if (selected && (!selected->end || console->model.selected_item || console->sheet.title ||
                     now < console->last_key + IDLE_MS))
        return;
    console->model.selected_run = run;
    console->run_row = ANY_ROW;
    console->deaf_until = selected ? now + REACTION_MS : console->deaf_until;
}

static void take_run_event(struct console *console, json_object *event)
{
    struct run *started = model_take_event(&console->model, event);
    if (started)
        follow_new_run(console, started);
}

static bool take_events(struct console *console, struct child *child,
                        void (*take)(struct console *console, json_object *event))
{
    if (!child_read(child))
        return false;
    for (const char *line; (line = child_next_line(child));) {
        json_object *event = json_tree_parse(line, NULL);
        if (json_object_is_type(event, json_type_object))
            take(console, event);
        json_object_put(event);
    }
    return true;
}

static bool attend_children(struct console *console)
{
    struct child *approver = &console->approver;
    bool changed = take_events(console, &console->feed, take_run_event);
    changed |= take_events(console, approver, question_take_event);
    if (child_text(&approver->errors)[0]) {
        tell_output(console, STYLE_BAD, &(struct child){.errors = approver->errors});
        approver->errors.taken = approver->errors.length;
    }
    if (child_has_ended(approver)) {
        child_reap(approver);
        question_forget(console);
    }
    return jobs_attend(console) || changed;
}

/* Nothing is drawn before that, so whoever sees the console misses no run and no question. */
static bool is_listening(const struct console *console)
{
    return console->feed.has_spoken && (console->approver.has_spoken || !console->approver.pid);
}

static void serve(struct console *console, const sigset_t *mask)
{
    int64_t last_frame = 0, next_frame = 0;
    while (!console->leaving && !ending_signal && !child_has_ended(&console->feed)) {
        if (!is_listening(console)) {
            next_frame = 0;
        } else if (next_frame && milliseconds_now() >= next_frame) {
            next_frame = view_draw(console);
            last_frame = milliseconds_now();
        }
        await_news(console, next_frame, mask);
        /* Keys first: they were meant for what is on the screen. */
        struct typing typing = terminal_read();
        keys_take(console, &typing);
        bool changed = attend_children(console);
        if (typing.count || typing.resized)
            next_frame = last_frame;
        else if (changed && (!next_frame || next_frame > last_frame + FRAME_MS))
            next_frame = last_frame + FRAME_MS;
    }
}

int console_run(void)
{
    static struct console console;
    TAILQ_INIT(&console.model.runs);
    sigset_t mask = take_signals();
    if (!terminal_open())
        return STATUS_OWN_FAILURE;
    bool started =
        child_spawn(&console.feed, (const char *[]){"watch", "--json", NULL}, true) &&
        child_spawn(&console.approver, (const char *[]){"approve", "--json", NULL}, true);
    if (started)
        serve(&console, &mask);
    terminal_close();
    if (started && !child_has_ended(&console.feed))
        return ending_signal ? 128 + ending_signal : 0;
    fputs(child_text(&console.feed.errors), stderr);
    say("the console has closed, since `watch --json` %s", started ? "ended" : "did not start");
    return STATUS_OWN_FAILURE;
}
