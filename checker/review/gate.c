#include "review/gate.h"

#include <stdlib.h>
#include <unistd.h>

#include "audit/audit.h"
#include "cli/output.h"
#include "engine/sys.h"
#include "load/locations.h"
#include "record/clock.h"
#include "review/approver.h"
#include "review/channel.h"
#include "review/memory.h"
#include "review/widen.h"

enum {
    DEFAULT_TIMEOUT_MS = 120 * 1000,
    LONGEST_TIMEOUT_SECONDS = 7 * 24 * 3600,
    /* How long a run waits, once, for `approve` to be started. A person needs longer. */
    GRACE_MS = 2000,
    GRACE_ON_TERMINAL_MS = 20 * 1000,
    CLOSING_MS = 1000,
    NOTE_SIZE = 4096,
};

static struct {
    const struct plan *plan;
    const char *state_directory;
    struct approver approver; /* its path is NULL if `approve` answers */
    int64_t timeout;
    bool patient; /* --ask-timeout: wait all that time for `approve` to be started */
    _Atomic int64_t grace_ends;
    atomic_bool explained, closing;
    atomic_int asking;
} gate;

static bool take_timeout(const struct invocation *invocation)
{
    const char *value = flag_value(invocation, "ask-timeout");
    gate.timeout = DEFAULT_TIMEOUT_MS;
    gate.patient = value != NULL;
    if (!value)
        return true;
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0 && seconds <= LONGEST_TIMEOUT_SECONDS)) {
        usage_error(invocation->command, "--ask-timeout takes from 0 to %d seconds, not '%s'",
                    LONGEST_TIMEOUT_SECONDS, value);
        return false;
    }
    gate.timeout = (int64_t)(seconds * 1000);
    return true;
}

static bool policy_asks(const struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].section == SECTION_ASK)
            return true;
    return policy->ask_unlisted;
}

bool gate_open(const struct plan *plan)
{
    struct arena *arena = &plan->invocation->arena;
    const char *approver = flag_value(plan->invocation, "approver");
    gate.plan = plan;
    if (policy_asks(&plan->launch.policy))
        gate.state_directory = state_directory(arena);
    return take_timeout(plan->invocation) &&
           (!approver || approver_prepare(&gate.approver, approver, &plan->launch.policy, arena));
}

/* Lets each open question end its approver program. */
void gate_close(void)
{
    gate.closing = true;
    for (int64_t limit = milliseconds_now() + CLOSING_MS;
         gate.asking && milliseconds_now() < limit;)
        wait_briefly(-1, 0);
}

static int64_t end_of_grace(void)
{
    int64_t known = 0;
    int64_t end = milliseconds_now() + (isatty(STDERR_FILENO) ? GRACE_ON_TERMINAL_MS : GRACE_MS);
    return atomic_compare_exchange_strong(&gate.grace_ends, &known, end) ? end : known;
}

static void explain_how_to_answer(const struct finding *finding, int64_t limit)
{
    if (gate.plan->launch.quiet || atomic_exchange(&gate.explained, true))
        return;
    say("%s %s needs approval: start `agentguard approve` in another terminal within %d s%s",
        action_names[finding->action], finding->resolved,
        (int)((limit - milliseconds_now() + 999) / 1000),
        gate.patient ? "" : ". Until it runs, questions are denied; --ask-timeout waits longer");
}

static enum choice reach_approve(const struct hearing *hearing, int *connection)
{
    while ((*connection = channel_connect(gate.state_directory)) < 0) {
        int64_t limit = gate.patient ? hearing->deadline : end_of_grace();
        enum choice state = hearing_state(hearing);
        if (state != CHOICE_PENDING)
            return state;
        if (!gate.patient && milliseconds_now() >= limit)
            return CHOICE_NOBODY;
        explain_how_to_answer(hearing->question->finding, limit);
        wait_briefly(-1, 0);
    }
    return CHOICE_PENDING;
}

static void log_change(const struct widening *widening)
{
    for (size_t i = 0; i < widening->remedy.count; i++) {
        struct text event = audit_begin_event(getpid(), POLICY_CHANGE_EVENT);
        widening_add_fields(&event, widening, i);
        audit_write(&event);
    }
}

/* Returns what happened, in words. The call is allowed even if the policy cannot be changed. */
static const char *allow_always(const struct question *question, struct arena *arena)
{
    const struct launch *launch = &gate.plan->launch;
    char *reason = arena_take(arena, NOTE_SIZE), *note = arena_take(arena, NOTE_SIZE);
    snprintf(reason, NOTE_SIZE, "answered \"always\" to %.500s",
             question->program ? question->program : "a program");
    struct widening widening = {.options = gate.plan->invocation->load,
                                .request = request_of(question->finding, arena),
                                .reason = reason,
                                .run = launch->id,
                                .command_is_running = true};
    widening.options.workspace = launch->policy.workspace;
    if (widening.options.file)
        widening.options.file = launch->policy.sources[0];
    const char *problem = widen(&widening, arena);
    if (widening.changed)
        log_change(&widening);
    if (problem)
        snprintf(note, NOTE_SIZE, "allowed for this run only: %s", problem);
    else
        snprintf(note, NOTE_SIZE, "%s", widening_summary(&widening, arena));
    if (problem || !launch->quiet)
        say("%s", note);
    return note;
}

static enum choice hear(struct hearing *hearing, struct arena *arena)
{
    int connection = -1;
    enum choice choice = gate.approver.path ? CHOICE_PENDING : reach_approve(hearing, &connection);
    if (choice != CHOICE_PENDING)
        return choice;
    if (!hearing_describe(hearing, gate.plan, arena))
        choice = CHOICE_NOBODY;
    else if (gate.approver.path)
        choice = approver_ask(&gate.approver, hearing);
    else
        choice = channel_ask(connection, hearing);
    const char *note = choice == CHOICE_ALWAYS ? allow_always(hearing->question, arena) : "";
    if (connection >= 0 && choice < CHOICE_PENDING)
        channel_tell(connection, note);
    sys_close(connection);
    return choice;
}

/* One lookup is several queries, and the connection that follows asks for itself. */
static bool lasts(enum choice choice, const struct finding *finding)
{
    bool lookup = finding->action == ACTION_CONNECT && !strchr(finding->resolved, ':');
    return choice == CHOICE_RUN || choice == CHOICE_ALWAYS || (choice == CHOICE_ONCE && lookup);
}

static enum choice hear_in_turn(struct hearing *hearing, struct subject *subject)
{
    enum turn turn;
    while ((turn = subject_take_turn(subject)) == TURN_BUSY) {
        enum choice state = hearing_state(hearing);
        if (state != CHOICE_PENDING)
            return state;
        wait_briefly(-1, 0);
    }
    if (turn == TURN_APPROVED)
        return CHOICE_RUN;
    struct arena arena = {0};
    enum choice choice = hear(hearing, &arena);
    subject_end_turn(subject, lasts(choice, hearing->question->finding));
    arena_free(&arena);
    free(hearing->json);
    return choice;
}

/* With `unlisted = ask`, an approver could be talked into letting itself be rewritten. */
static bool would_change_approver(const struct finding *finding)
{
    return gate.approver.path && finding->action == ACTION_WRITE &&
           path_within(gate.approver.path, finding->resolved);
}

struct reply gate_ask(const struct question *question)
{
    struct hearing hearing = {.question = question,
                              .closing = &gate.closing,
                              .deadline = milliseconds_now() + gate.timeout};
    struct subject *subject = NULL;
    if (!gate.state_directory || would_change_approver(question->finding) ||
        !(subject = subject_hold(question->finding)))
        return (struct reply){false, "policy"};
    gate.asking++;
    enum choice choice = hear_in_turn(&hearing, subject);
    subject_release(subject);
    gate.asking--;
    if (choice < CHOICE_PENDING)
        return (struct reply){choice != CHOICE_NO, "human"};
    return (struct reply){false, choice == CHOICE_TIMEOUT ? "timeout" : "policy"};
}
