#include "audit/audit.h"

#include <unistd.h>

#include "base/sys.h"
#include "record/expected.h"
#include "util/output.h"

enum { DENIAL_LINE_SIZE = 64 * 1024 };

bool audit_open(struct audit *audit, const struct startup *startup)
{
    *audit = (struct audit){.launch = &startup->launch,
                            .log = log_open(startup),
                            .tallies = tallies_new(startup->arena)};
    return audit->log != NULL;
}

static void print_denial(const struct launch *launch, const struct finding *finding)
{
    char buffer[DENIAL_LINE_SIZE];
    struct text line = TEXT_OVER(buffer);
    text_add_denial(&line, &launch->policy, finding);
    print_to_stderr(line.data, line.length);
}

bool audit_request(const struct audit *audit, const struct record *record)
{
    const struct launch *launch = audit->launch;
    const struct finding *finding = record->finding;
    if (audit->watch)
        audit->watch(audit->watcher, record);
    if (record->outcome == OUTCOME_DENY && denial_is_expected(&launch->policy, finding)) {
        tally_count(audit->tallies, TALLY_EXPECTED, record->program, finding->resolved);
    } else if (record->outcome != OUTCOME_ALLOW) {
        bool first = tally_request(audit->tallies, record);
        if (first && launch->layer == LAYER_RUN && !launch->quiet)
            print_denial(launch, finding);
    } else if (record->cause && launch->layer == LAYER_CHECK) {
        tally_count(audit->tallies, TALLY_ESCAPE, record->program, record->cause);
    }
    return !record_is_wanted(launch, finding) || log_request(audit->log, record);
}

void audit_unenforced(const struct audit *audit, const char *reason)
{
    struct text text = log_begin_event(audit->log, getpid(), "unenforced");
    record_add_string(&text, "reason", reason);
    log_write(audit->log, &text);
    say("best effort: %s", reason);
}

void audit_open_route(const struct audit *audit, const char *path, const char *reason)
{
    if (!tally_count(audit->tallies, TALLY_OPEN_ROUTE, path, reason))
        return;
    struct text text = log_begin_event(audit->log, getpid(), "open-route");
    record_add_string(&text, "path", path);
    record_add_string(&text, "reason", reason);
    log_write(audit->log, &text);
}
