#include "monitor/monitor.h"

#include <bsd/string.h>
#include <fcntl.h>
#include <poll.h>

#include "approval/alert.h"
#include "approval/gate.h"
#include "history/history.h"
#include "journal/clerk/clerk.h"
#include "made/made.h"
#include "monitor/conversation.h"
#include "monitor/explain.h"
#include "monitor/failed_exec.h"
#include "monitor/git_command.h"
#include "monitor/git_files.h"
#include "monitor/git_hooks.h"
#include "monitor/home_records.h"
#include "record/expected.h"
#include "syscalls/copy_notice.h"
#include "syscalls/judge_git.h"
#include "syscalls/stand_in.h"
#include "util/say.h"
#include "util/stderr_queue.h"

bool monitor_open(struct monitor *monitor)
{
    struct arena *arena = monitor->startup->arena;
    monitor->explanations = explanations_new(arena);
    monitor->conversations = conversations_new(arena);
    monitor->history = history_new(monitor->policy, arena);
    monitor->git_files = git_files_new(arena);
    monitor->git_commands = git_commands_new(arena);
    monitor->made = made_new(monitor->policy, arena);
    monitor->changes = arena_take(arena, RESULT_PLACES * sizeof *monitor->changes);
    monitor->gate = gate_open(monitor->startup, monitor->audit.log);
    return monitor->gate != NULL;
}

void monitor_close(struct monitor *monitor)
{
    conversations_finish(monitor->conversations);
    report_kept_inside(monitor);
    made_close(monitor->made);
    history_close(monitor->history);
    gate_close(monitor->gate);
    alerts_finish();
}

/* Under check the hooks have told the process. A question has had an alert of its own. */
static void make_known(const struct monitor *monitor, const struct record *record)
{
    const struct request *request = record->request;
    bool enforced = monitor->plan->modes & IN_RUN;
    if (enforced && record->verdict == LOGGED_ALLOW && request->action == ACTION_WRITE)
        note_written_file(monitor, record);
    if (record->verdict != LOGGED_DENY || denial_is_expected(monitor->policy, request))
        return;
    if (!enforced || request->verdict.kind != VERDICT_ASK)
        alert_of_denial(request);
    if (enforced)
        explain_denial(monitor, record);
}

static bool take_request(struct monitor *monitor, const struct record *record, unsigned place)
{
    make_known(monitor, record);
    if (place) {
        note_own_hook(monitor->git_files, record->request->resolved);
        share_lfs_hook(monitor->policy, record->request->resolved);
    }
    return audit_request(&monitor->audit, record, place ? &monitor->changes[place] : NULL);
}

bool monitor_record(struct monitor *monitor, const struct record *record)
{
    return take_request(monitor, record, 0);
}

static void take_diversion(struct monitor *monitor, const struct event *event,
                           struct event_answer *answer)
{
    struct pollfd control = {gateway_control(&monitor->gateway), POLLIN, 0};
    if (control.fd < 0 || poll(&control, 1, 0) != 0) {
        explain_refusal(monitor, &event->record, "a connection that needs the gateway",
                        "the gateway is not running; start the run again");
        answer->yes = false;
    } else if (conversation_begin(monitor, event) == 0) {
        answer->descriptor = fcntl(control.fd, F_DUPFD_CLOEXEC, 0);
    }
}

static void take_question(const struct monitor *monitor, const struct event *event,
                          struct event_answer *answer)
{
    const struct record *record = &event->record;
    struct reply reply =
        gate_ask(monitor->gate,
                 &(struct question){record->pid, record->program, record->call, record->request,
                                    event->abandoned, event->context, NULL, NULL});
    answer->yes = reply.allowed;
    strlcpy(answer->text, reply.by, sizeof answer->text);
}

static void take_git_event(const struct monitor *monitor, const struct event *event,
                           struct event_answer *answer)
{
    const struct contents *contents = event->before.data ? &event->before : NULL;
    const char *path = event->subject;
    if (path[0] != '/' || !event->arena) {
        answer->yes = false;
    } else if (event->kind == EVENT_GIT_READS) {
        answer_git_read(monitor, event, answer);
    } else if (event->kind == EVENT_GIT_WRITES) {
        answer_git_write(monitor, event, answer);
    } else if (event->kind == EVENT_GIT_WILL_CHANGE) {
        history_will_change(monitor->history, path);
    } else if (event->kind == EVENT_GIT_HOLDS) {
        answer->yes = history_holds(monitor->history, path, contents, event->number);
    } else if (event->kind == EVENT_GIT_PROPOSES) {
        answer->yes = change_is_accepted(monitor, event, &answer->data);
    } else if (event->kind == EVENT_GIT_REFUSED) {
        take_back_checkout(monitor, event->record.pid, path);
    } else if (contents) {
        if (!event->number)
            note_removal(monitor->git_commands, path, contents);
        history_remember(monitor->history, path, contents, event->number);
    }
}

static void explain_copy(const struct monitor *monitor, const struct request *source,
                         const char *target)
{
    char buffer[4 * PATH_MAX];
    struct text line = TEXT_OVER(buffer);
    if (!source->verdict.rule)
        return;
    text_add_copy_line(&line, monitor->policy, source->verdict.rule, source->resolved, target);
    print_to_stderr(line.data, line.length);
}

static void take_query(struct clerk *clerk, const struct event *event, struct event_answer *answer)
{
    struct journal_query query = {
        .path = event->subject, .argv = event->names, .file = event->descriptor};
    answer->yes =
        clerk && event->arena && event->before.data && event->before.length == sizeof query.facts;
    if (!answer->yes)
        return;
    memcpy(&query.facts, event->before.data, sizeof query.facts);
    struct journal_reply reply = clerk_reply(clerk, &query, event->arena);
    memcpy(answer->text, &reply.facts, sizeof reply.facts);
    answer->data = reply.text;
}

struct event_answer monitor_take(void *context, const struct event *event)
{
    struct monitor *monitor = context;
    const struct audit *audit = &monitor->audit;
    struct event_answer answer = {.yes = true, .descriptor = -1};
    switch (event->kind) {
    case EVENT_REQUEST:
        answer.yes = take_request(monitor, &event->record, event->number % RESULT_PLACES);
        break;
    case EVENT_RESULT:
        log_result(audit->log, &event->record, &monitor->changes[event->number % RESULT_PLACES]);
        break;
    case EVENT_REFUSAL:
        explain_refusal(monitor, &event->record, event->subject, event->detail);
        break;
    case EVENT_EXEC_FAILED:
        explain_failed_exec(monitor, &event->record);
        break;
    case EVENT_COPY_NEEDED:
        explain_copy(monitor, event->record.request, event->subject);
        break;
    case EVENT_UNENFORCED:
        audit_unenforced(audit, event->subject);
        break;
    case EVENT_UNDO_LOST:
        audit_undo_lost(audit, event->subject, event->detail ? event->detail : "");
        break;
    case EVENT_MESSAGE:
        say("%s", event->subject);
        break;
    case EVENT_MADE_ASK:
    case EVENT_MADE_TELL:
    case EVENT_WRITE_BACK:
        return made_take(monitor->made, monitor->policy, event);
    case EVENT_JOURNAL:
        take_query(monitor->clerk, event, &answer);
        break;
    case EVENT_DIVERSION:
        take_diversion(monitor, event, &answer);
        break;
    case EVENT_HOME:
        answer.yes = !monitor->await_home || monitor->await_home(monitor->home, event->subject);
        break;
    case EVENT_HOME_RECORD:
        answer.descriptor = translate_home_record(monitor->policy, event);
        break;
    case EVENT_STAND_IN:
        answer.descriptor =
            stand_in_make(monitor->policy, event->record.request, event->record.pid, event->number);
        break;
    case EVENT_QUESTION:
        take_question(monitor, event, &answer);
        break;
    case EVENT_CATCH_UP: /* these two are the inbox's business */
    case EVENT_WITHDRAWN:
        break;
    default:
        take_git_event(monitor, event, &answer);
    }
    return answer;
}
