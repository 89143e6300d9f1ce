#include "watch/ledger.h"

#include <unistd.h>

#include "audit/audit.h"
#include "cli/output.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "watch/cause.h"
#include "watch/tally.h"

enum { DENIAL_LINE_SIZE = 64 * 1024 };

static const struct launch *launch;

void ledger_open(const struct launch *opened)
{
    launch = opened;
}

bool ledger_logs_reads(void)
{
    return launch->log_all;
}

static void print_denial(const struct finding *finding)
{
    char buffer[DENIAL_LINE_SIZE];
    struct text line = TEXT_OVER(buffer);
    text_add_denial(&line, &launch->policy, finding);
    sys_write_all(STDERR_FILENO, line.data, line.length);
}

bool ledger_record(const struct record *record)
{
    const struct finding *finding = record->finding;
    if (record->outcome != OUTCOME_ALLOW) {
        bool first = tally_request(record);
        if (first && launch->layer == LAYER_RUN && !launch->quiet)
            print_denial(finding);
    } else if (record->cause && launch->layer == LAYER_CHECK) {
        tally_count(TALLY_ESCAPE, record->program, record->cause);
    }
    return !record_is_wanted(launch, finding) || audit_record(record);
}

bool ledger_note(struct notice *notice, const struct finding *finding, enum outcome outcome,
                 const char *by)
{
    bool logged = record_is_wanted(launch, finding);
    if (!logged && (launch->layer == LAYER_RUN || notice->marked))
        return true;
    struct record record = {.pid = logged ? notice_process(notice) : 0,
                            .program = notice_program(notice),
                            .call = notice->name,
                            .finding = finding,
                            .outcome = outcome,
                            .by = by,
                            .cause = cause_of(notice, finding)};
    if (finding->action == ACTION_EXEC)
        record.parent = process_parent(notice->thread);
    return ledger_record(&record);
}

static struct text begin_event(struct notice *notice, const char *event)
{
    struct text text = audit_begin_event(notice_process(notice), event);
    record_add_string(&text, "program", notice_program(notice));
    return text;
}

void ledger_blind_spot(struct notice *notice, const char *channel)
{
    if (!tally_count(TALLY_BLIND_SPOT, notice_program(notice), channel))
        return;
    struct text text = begin_event(notice, "blind-spot");
    record_add_string(&text, "channel", channel);
    audit_write(&text);
}

void ledger_refusal(struct notice *notice, const char *subject, const char *advice)
{
    if (!tally_count(TALLY_REFUSAL, notice_program(notice), subject))
        return;
    struct text text = begin_event(notice, "refusal");
    record_add_string(&text, "call", notice->name);
    record_add_string(&text, "reason", subject);
    audit_write(&text);
    if (advice && !launch->quiet)
        say("refused %s to %s: %s", subject, notice_program(notice), advice);
}

void ledger_out_of_reach(struct notice *notice, const char *program, const char *cause)
{
    if (!tally_count(TALLY_OUT_OF_REACH, program, cause))
        return;
    char buffer[DENIAL_LINE_SIZE];
    struct text text = TEXT_OVER(buffer);
    record_out_of_reach(&text, launch->id, notice_process(notice), program, cause);
    audit_write(&text);
}

void ledger_unenforced(const char *reason)
{
    struct text text = audit_begin_event(getpid(), "unenforced");
    record_add_string(&text, "reason", reason);
    audit_write(&text);
    say("best effort: %s", reason);
}
