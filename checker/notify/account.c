#include "notify/account.h"

#include "notify/cause.h"
#include "notify/explain.h"
#include "util/output.h"
#include "util/process.h"

enum { EVENT_SIZE = 64 * 1024 };

bool account_finding(struct notification *notification, const struct finding *finding,
                     enum outcome outcome, const char *by)
{
    const struct audit *audit = notification->supervisor->audit;
    const struct launch *launch = audit->launch;
    bool logged = record_is_wanted(launch, finding);
    if (!logged && (launch->layer == LAYER_RUN || notification->marked))
        return true;
    const char *program = notification_program(notification); /* which also finds the process */
    struct record record = {.pid = logged ? notification_process(notification) : 0,
                            .program = program,
                            .call = notification->name,
                            .finding = finding,
                            .outcome = outcome,
                            .by = by,
                            .cause = cause_of(notification, finding)};
    if (outcome == OUTCOME_DENY && launch->layer == LAYER_RUN)
        explain_denial(notification->supervisor, record.pid, finding);
    if (finding->action == ACTION_EXEC)
        record.parent = process_parent(notification->thread);
    return audit_request(audit, &record);
}

static struct text begin_event(struct notification *notification, const char *event)
{
    struct text text = log_begin_event(notification->supervisor->audit->log,
                                       notification_process(notification), event);
    record_add_string(&text, "program", notification_program(notification));
    return text;
}

void account_blind_spot(struct notification *notification, const char *channel)
{
    const struct audit *audit = notification->supervisor->audit;
    if (!tally_count(audit->tallies, TALLY_BLIND_SPOT, notification_program(notification), channel))
        return;
    struct text text = begin_event(notification, "blind-spot");
    record_add_string(&text, "channel", channel);
    log_write(audit->log, &text);
}

void account_refusal(struct notification *notification, const char *subject, const char *advice)
{
    const struct audit *audit = notification->supervisor->audit;
    if (!tally_count(audit->tallies, TALLY_REFUSAL, notification_program(notification), subject))
        return;
    struct text text = begin_event(notification, "refusal");
    record_add_string(&text, "call", notification->name);
    record_add_string(&text, "reason", subject);
    log_write(audit->log, &text);
    if (advice && !audit->launch->quiet)
        say("refused %s to %s: %s", subject, notification_program(notification), advice);
}

void account_out_of_reach(struct notification *notification, const char *program, const char *cause)
{
    const struct audit *audit = notification->supervisor->audit;
    if (!tally_count(audit->tallies, TALLY_OUT_OF_REACH, program, cause))
        return;
    char buffer[EVENT_SIZE];
    struct text text = TEXT_OVER(buffer);
    record_out_of_reach(&text, audit->launch->id, notification_process(notification), program,
                        cause);
    log_write(audit->log, &text);
}
