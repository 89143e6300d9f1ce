#include "audit/audit.h"

#include <unistd.h>

#include "base/sys.h"
#include "policy/programs.h"
#include "record/expected.h"
#include "syscalls/stand_in.h"
#include "util/format.h"
#include "util/output.h"

enum { LINE_SIZE = 64 * 1024 };

bool audit_open(struct audit *audit, const struct startup *startup)
{
    *audit = (struct audit){.launch = &startup->launch,
                            .log = log_open(startup),
                            .tallies = tallies_new(startup->arena)};
    return audit->log != NULL;
}

/* A bind to port 0 is a client's, or else the listen that follows has the port. */
static void count_port_on_loopback(const struct audit *audit, const struct record *record)
{
    const char *port = strrchr(record->request->resolved, ':');
    if (port && (strcmp(port, ":0") != 0 || strcmp(record->call, "listen") == 0))
        tally_count(audit->tallies, TALLY_LOOPBACK, record->program, port + 1);
}

bool audit_request(const struct audit *audit, const struct record *record,
                   struct open_change *change)
{
    const struct launch *launch = audit->launch;
    const struct request *request = record->request;
    if (audit->watch)
        audit->watch(audit->watcher, record);
    if (record->verdict == LOGGED_DENY && denial_is_expected(&launch->policy, request)) {
        bool is_named =
            verdict_gave_stand_in(&request->verdict) && !is_quiet(&launch->policy, request);
        tally_count(audit->tallies, is_named ? TALLY_STAND_IN : TALLY_EXPECTED, record->program,
                    request->resolved);
    } else if (record->verdict != LOGGED_ALLOW) {
        tally_request(audit->tallies, record);
    } else if (record->cause && launch->layer == LAYER_CHECK) {
        tally_count(audit->tallies, TALLY_ESCAPE, record->program, record->cause);
    }
    if (record->verdict == LOGGED_ALLOW && request_was_kept_on_loopback(request))
        count_port_on_loopback(audit, record);
    return !record_is_wanted(launch, request) || log_request(audit->log, record, change);
}

void audit_refusal(const struct audit *audit, const struct record *record, const char *subject,
                   const char *advice)
{
    bool is_expected =
        !advice && program_in_role(&audit->launch->policy, record->program, ROLE_PROCESS_LISTER);
    if (audit->watch_refusal && !is_expected)
        audit->watch_refusal(record->program, subject, advice);
    if (!tally_count(audit->tallies, is_expected ? TALLY_EXPECTED : TALLY_REFUSAL, record->program,
                     subject))
        return;
    struct text text = log_begin_event(audit->log, record->pid, "refusal");
    record_add_string(&text, "program", record->program);
    record_add_string(&text, "call", record->call);
    record_add_string(&text, "reason", subject);
    log_write(audit->log, &text);
}

void audit_blind_spot(const struct audit *audit, pid_t pid, const char *program,
                      const char *channel)
{
    if (!tally_count(audit->tallies, TALLY_BLIND_SPOT, program, channel))
        return;
    struct text text = log_begin_event(audit->log, pid, "blind-spot");
    record_add_string(&text, "program", program);
    record_add_string(&text, "channel", channel);
    log_write(audit->log, &text);
}

void audit_out_of_reach(const struct audit *audit, pid_t pid, const char *program,
                        const char *cause)
{
    if (!tally_count(audit->tallies, TALLY_OUT_OF_REACH, program, cause))
        return;
    char buffer[LINE_SIZE];
    struct text text = TEXT_OVER(buffer);
    record_out_of_reach(&text, audit->launch->id, pid, program, cause);
    log_write(audit->log, &text);
}

void audit_unreplaced(const struct audit *audit, pid_t pid, const char *program,
                      const struct unreplaced_stand_in *sent, const struct policy *policy)
{
    struct arena arena = {0};
    const char *words = unreplaced_in_words(sent, &arena);
    const char *note =
        arena_format(&arena, "%s\n%s", words, unreplaced_advice(sent, policy, &arena));
    if (tally_count(audit->tallies, TALLY_UNREPLACED, program, note)) {
        struct text text = log_begin_event(audit->log, pid, "unreplaced");
        record_add_string(&text, "program", program);
        record_add_string(&text, "secret", sent->secret);
        record_add_string(&text, "reason", words);
        log_write(audit->log, &text);
    }
    arena_free(&arena);
}

void audit_undo_lost(const struct audit *audit, const char *path, const char *reason)
{
    if (tally_count(audit->tallies, TALLY_UNDO_LOST, "", reason))
        say("undo cannot bring back %s: %s. The log lists any more like it", path, reason);
    struct text text = log_begin_event(audit->log, getpid(), "undo-lost");
    record_add_string(&text, "path", path);
    record_add_string(&text, "reason", reason);
    log_write(audit->log, &text);
}

void audit_unenforced(const struct audit *audit, const char *reason)
{
    struct text text = log_begin_event(audit->log, getpid(), "unenforced");
    record_add_string(&text, "reason", reason);
    log_write(audit->log, &text);
    say("best effort: %s", reason);
}

void audit_kept_inside(const struct audit *audit, const char *path, const char *what)
{
    if (!tally_count(audit->tallies, TALLY_KEPT_INSIDE, path, what))
        return;
    struct text text = log_begin_event(audit->log, getpid(), "kept-inside");
    record_add_string(&text, "path", path);
    record_add_string(&text, "reason", what);
    log_write(audit->log, &text);
}
