#include "approval/gate.h"

#include <stdlib.h>
#include <unistd.h>

#include "advice/widen.h"
#include "approval/alert.h"
#include "approval/approver.h"
#include "approval/channel.h"
#include "approval/memory.h"
#include "audit/log.h"
#include "base/clock.h"
#include "base/sys.h"
#include "feed/feed.h"
#include "policy/wording.h"
#include "util/output.h"

enum {
    DEFAULT_TIMEOUT_MS = 120 * 1000,
    /* How long a run waits for `approve` to be started. A person needs longer. */
    GRACE_MS = 2000,
    GRACE_ON_TERMINAL_MS = 20 * 1000,
    CLOSING_MS = 1000,
    NOTE_SIZE = 4096,
};

struct gate {
    const struct startup *startup;
    struct log *log;
    struct subjects *subjects;
    struct outside_program approver; /* its path is NULL if `approve` answers */
    int64_t timeout;
    bool patient; /* --ask-timeout: wait all that time for `approve` to be started */
    _Atomic int64_t grace_ends;
    atomic_bool explained, closing;
    atomic_int asking;
};

struct gate *gate_open(const struct startup *startup, struct log *log)
{
    const struct config *config = startup->config;
    const struct policy *policy = &startup->launch.policy;
    struct arena *arena = startup->arena;
    struct gate *gate = arena_take(arena, sizeof *gate);
    gate->startup = startup;
    gate->log = log;
    gate->subjects = subjects_new(arena);
    gate->patient = config->ask_timeout.given;
    gate->timeout = gate->patient ? config->ask_timeout.value : DEFAULT_TIMEOUT_MS;
    return !config->approver || outside_program_prepare(&gate->approver, "approver",
                                                        config->approver, policy, arena)
               ? gate
               : NULL;
}

/* Lets each open question end its approver program. */
void gate_close(struct gate *gate)
{
    gate->closing = true;
    for (int64_t limit = milliseconds_now() + CLOSING_MS;
         gate->asking && milliseconds_now() < limit;)
        wait_briefly(-1, 0);
}

static int64_t end_of_grace(struct gate *gate)
{
    int64_t known = 0;
    int64_t end = milliseconds_now() + (isatty(STDERR_FILENO) ? GRACE_ON_TERMINAL_MS : GRACE_MS);
    return atomic_compare_exchange_strong(&gate->grace_ends, &known, end) ? end : known;
}

static void explain_how_to_answer(struct gate *gate, const struct request *request, int64_t limit)
{
    if (gate->startup->launch.quiet || atomic_exchange(&gate->explained, true))
        return;
    say("%s %s needs approval: start `agentguard watch` or `agentguard approve` in another "
        "terminal within %d s%s",
        action_names[request->action], request->resolved,
        (int)((limit - milliseconds_now() + 999) / 1000),
        gate->patient ? "" : ". Until it runs, questions are denied; --ask-timeout waits longer");
}

static enum choice await_approve(struct gate *gate, const struct inquiry *inquiry)
{
    int64_t limit = gate->patient ? inquiry->deadline : end_of_grace(gate);
    if (!gate->patient && milliseconds_now() >= limit)
        return CHOICE_NOBODY;
    explain_how_to_answer(gate, inquiry->question->request, limit);
    wait_briefly(-1, 0);
    return CHOICE_PENDING;
}

static enum choice ask_people(struct gate *gate, struct inquiry *inquiry, struct channel *channel)
{
    enum choice choice = CHOICE_PENDING;
    alert_of_question(inquiry->question->request, &gate->asking);
    while (choice == CHOICE_PENDING) {
        if (channel_reach(channel)) {
            gate->grace_ends = 0; /* so that there is time to open another, if this one is closed */
            choice = channel_ask(channel, inquiry);
        } else if (inquiry_state(inquiry) == CHOICE_PENDING) {
            choice = await_approve(gate, inquiry);
        }
        choice = choice == CHOICE_PENDING ? inquiry_state(inquiry) : choice;
    }
    return choice;
}

static void log_change(struct gate *gate, const struct widening *widening)
{
    for (size_t i = 0; i < widening->remedy.count; i++) {
        struct text event = log_begin_event(gate->log, getpid(), POLICY_CHANGE_EVENT);
        widening_add_fields(&event, widening, i);
        log_write(gate->log, &event);
    }
}

/* Returns what happened, in words. The call is allowed even if the policy cannot be changed. */
static const char *allow_always(struct gate *gate, const struct question *question,
                                struct arena *arena)
{
    const struct launch *launch = &gate->startup->launch;
    char *reason = arena_take(arena, NOTE_SIZE), *note = arena_take(arena, NOTE_SIZE);
    snprintf(reason, NOTE_SIZE, "answered \"always\" to %.500s",
             question->program ? question->program : "a program");
    struct widening widening = {.options = startup_reload_options(gate->startup),
                                .request = typed_request_of(question->request, arena),
                                .reason = reason,
                                .run = launch->id,
                                .command_is_running = true};
    const char *problem = widen(&widening, arena);
    if (widening.changed)
        log_change(gate, &widening);
    if (problem)
        snprintf(note, NOTE_SIZE, "allowed for this run only: %s", problem);
    else
        snprintf(note, NOTE_SIZE, "%s", widening_summary(&widening, arena));
    if (problem || !launch->quiet)
        say("%s", note);
    return note;
}

static enum choice ask(struct gate *gate, struct inquiry *inquiry, struct arena *arena)
{
    struct channel channel = {0};
    if (!inquiry_describe(inquiry, gate->startup, arena))
        return CHOICE_NOBODY;
    enum choice choice = gate->approver.path ? approver_ask(&gate->approver, inquiry)
                                             : ask_people(gate, inquiry, &channel);
    const char *note = choice == CHOICE_ALWAYS ? allow_always(gate, inquiry->question, arena) : "";
    if (choice == CHOICE_DIRECTORY) {
        subjects_approve_directory(gate->subjects, inquiry->question->request, inquiry->directory);
        note = inquiry->directory;
    }
    channel_close(&channel, note);
    return choice;
}

/* Watchers see the question, and what came of it. */
static enum choice ask_in_view(struct gate *gate, struct inquiry *inquiry, struct arena *arena)
{
    static const char *const reasons[] = {[CHOICE_NOBODY] = "nobody",
                                          [CHOICE_TIMEOUT] = "timeout",
                                          [CHOICE_WITHDRAWN] = "withdrawn",
                                          [CHOICE_COVERED] = "covered"};
    const struct question *question = inquiry->question;
    uint64_t id = feed_question(&(struct record){.pid = question->pid,
                                                 .program = question->program,
                                                 .call = question->call,
                                                 .request = question->request});
    enum choice choice = ask(gate, inquiry, arena);
    if (choice_is_answer(choice))
        feed_answered(id, choice_names[choice]);
    else
        feed_withdrawn(id, reasons[choice]);
    return choice;
}

/* One lookup is several queries, and the connection that follows asks for itself. */
static bool lasts(enum choice choice, const struct request *request)
{
    bool lookup = request->action == ACTION_CONNECT && !strchr(request->resolved, ':');
    return choice == CHOICE_RUN || choice == CHOICE_ALWAYS || (choice == CHOICE_ONCE && lookup);
}

static enum choice ask_in_turn(struct gate *gate, struct inquiry *inquiry, struct subject *subject)
{
    enum turn turn;
    while ((turn = subject_take_turn(subject)) == TURN_BUSY) {
        enum choice state = inquiry_state(inquiry);
        if (state != CHOICE_PENDING)
            return state;
        wait_briefly(-1, 0);
    }
    if (turn == TURN_APPROVED)
        return CHOICE_RUN;
    struct arena arena = {0};
    enum choice choice = ask_in_view(gate, inquiry, &arena);
    subject_end_turn(subject, lasts(choice, inquiry->question->request));
    arena_free(&arena);
    free(inquiry->json);
    return choice;
}

/* With `unlisted = ask`, an approver could be talked into letting itself be rewritten. */
static bool would_change_approver(struct gate *gate, const struct request *request)
{
    return gate->approver.path && request->action == ACTION_WRITE &&
           path_within(gate->approver.path, request->resolved);
}

struct reply gate_ask(struct gate *gate, const struct question *question)
{
    struct inquiry inquiry = {.question = question,
                              .closing = &gate->closing,
                              .subjects = gate->subjects,
                              .deadline = milliseconds_now() + gate->timeout};
    struct subject *subject = NULL;
    if (would_change_approver(gate, question->request) ||
        !(subject = subject_hold(gate->subjects, question->request)))
        return (struct reply){false, "policy"};
    const char *answerer = gate->approver.path ? "approver" : "human";
    if (subjects_directory_covers(gate->subjects, question->request)) {
        subject_release(subject);
        return (struct reply){true, answerer};
    }
    gate->asking++;
    enum choice choice = ask_in_turn(gate, &inquiry, subject);
    subject_release(subject);
    gate->asking--;
    if (choice_is_answer(choice) || choice == CHOICE_COVERED)
        return (struct reply){choice != CHOICE_NO, answerer};
    return (struct reply){false, choice == CHOICE_TIMEOUT ? "timeout" : "policy"};
}
