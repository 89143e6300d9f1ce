#include "observe/trace.h"

#include "base/visible.h"
#include "observe/causes.h"
#include "observe/observer.h"
#include "policy/wording.h"
#include "syscalls/stand_in.h"
#include "util/output.h"

enum { LINE_SIZE = 96 * 1024, PROGRAM_WIDTH = 15, WAY_WIDTH = 15, VERDICT_WIDTH = 9 };

#define DIM "\033[2m"
#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define MAGENTA "\033[35m"
#define PLAIN "\033[0m"

/* Any string may be NULL. */
struct step {
    pid_t pid;
    const char *program, *call, *action, *target;
    const char *way; /* "hooked", or what took the call round the hooks */
    const char *verdict, *result, *detail;
    const char *colour;
};

static void add_column(struct text *line, const char *words, size_t width)
{
    size_t end = line->length + width;
    text_add_visible(line, words ? words : "-");
    do
        text_add_char(line, ' ');
    while (line->length <= end && !line->overflowed);
}

static void format_text(struct text *line, const struct step *step)
{
    char pid[16];
    bool coloured = step->colour && use_colour(stderr);
    snprintf(pid, sizeof pid, "%7d ", step->pid);
    text_add(line, coloured ? step->colour : "");
    text_add(line, "trace ");
    text_add(line, pid);
    add_column(line, last_component(step->program), PROGRAM_WIDTH);
    add_column(line, step->way, WAY_WIDTH);
    add_column(line, step->verdict, VERDICT_WIDTH);
    add_column(line, step->call, 0);
    if (step->action)
        add_column(line, step->action, 0);
    if (step->target)
        add_column(line, step->target, 0);
    text_add(line, "-> ");
    text_add(line, step->result);
    if (step->detail) {
        text_add(line, ": ");
        text_add_visible(line, step->detail);
    }
    text_add(line, coloured ? PLAIN "\n" : "\n");
}

static void format_json(struct text *line, const struct step *step)
{
    struct json json = {.text = line};
    json_begin_document(&json);
    json_boolean(&json, "trace", true);
    json_number(&json, "pid", step->pid);
    json_bytes(&json, "program", step->program);
    json_bytes(&json, "call", step->call);
    json_bytes(&json, "action", step->action);
    json_bytes(&json, "target", step->target);
    json_bytes(&json, "way", step->way);
    json_bytes(&json, "verdict", step->verdict);
    json_bytes(&json, "result", step->result);
    json_bytes(&json, "detail", step->detail);
    json_end_document(&json);
}

static void print_step(const struct run_state *run, const struct step *step)
{
    char buffer[LINE_SIZE];
    struct text line = TEXT_OVER(buffer);
    (run->observer->config->json ? format_json : format_text)(&line, step);
    if (!print_unless_drawn_on(line.data, line.length))
        say("--trace showed nothing while a program had the screen; `2>FILE` keeps all of it");
}

static const char *result_of(const struct record *record)
{
    if (record->error)
        return "the kernel refuses it";
    if (record->verdict == LOGGED_DENY)
        return verdict_gave_stand_in(&record->request->verdict) ? "the hook gave a stand-in"
                                                                : "the hook refused it";
    return record->verdict == LOGGED_BREACH ? "forbidden, but passed to the kernel"
                                            : "passed to the kernel";
}

static const char *colour_of(const struct record *record)
{
    if (record->verdict != LOGGED_ALLOW)
        return record->verdict == LOGGED_BREACH && !record->error ? RED : YELLOW;
    if (!record->cause)
        return NULL;
    return cause_is_routine(record->cause) ? DIM : MAGENTA;
}

void trace_request(const struct run_state *run, const struct record *record)
{
    const struct request *request = record->request;
    bool attempted = record->verdict == LOGGED_BREACH && record->error;
    char buffer[PATH_MAX];
    struct text rule = TEXT_OVER(buffer);
    if (record->verdict != LOGGED_ALLOW)
        text_add_verdict_origin(&rule, &run->launch->policy, &request->verdict);
    const char *detail = record->error ? strerrordesc_np(record->error) : rule.data;
    print_step(run, &(struct step){.pid = record->pid,
                                   .program = record->program,
                                   .call = record->call,
                                   .action = action_names[request->action],
                                   .target = request->resolved,
                                   .way = record->cause ? record->cause : "hooked",
                                   .verdict = attempted ? "attempted"
                                                        : logged_verdict_names[record->verdict],
                                   .result = result_of(record),
                                   .detail = detail[0] ? detail : NULL,
                                   .colour = colour_of(record)});
}

static struct step step_of(struct notification *notification)
{
    return (struct step){.pid = notification_process(notification),
                         .program = notification_program(notification),
                         .call = notification->name};
}

void trace_failure(struct notification *notification, const char *cause, int error)
{
    struct step step = step_of(notification);
    step.target = notification->call.on_descriptor ? NULL : notification->call.path[0];
    step.way = cause ? cause : "hooked";
    if (strcmp(step.way, CAUSE_LIBC) == 0)
        step.way =
            "libc"; /* a hook tells of a call that it leaves to libc only if it can succeed */
    step.result = "fails";
    step.detail = strerrordesc_np(error);
    step.colour = DIM;
    print_step(notification->run, &step);
}

void trace_blind_spot(struct notification *notification, const char *channel)
{
    struct step step = step_of(notification);
    step.way = "out of sight";
    step.result = "cannot be judged";
    step.detail = channel;
    step.colour = RED;
    print_step(notification->run, &step);
}
