#include "observe/observer.h"

#include <errno.h>
#include <linux/openat2.h>

#include "notify/account.h"
#include "notify/cause.h"
#include "observe/forecast.h"
#include "observe/trace.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/process.h"

static bool is_launcher(const struct observer *observer, const char *program)
{
    return strcmp(program, observer->launcher) == 0;
}

static void watch_request(void *context, const struct record *record)
{
    const struct observer *observer = context;
    const struct finding *finding = record->finding;
    bool allowed = record->outcome == OUTCOME_ALLOW;
    bool launching = !record->cause && is_launcher(observer, record->program);
    if (record->outcome == OUTCOME_BREACH)
        breaches_add(observer->breaches, record);
    if (!launching)
        coverage_count(observer->coverage, record->program, record->cause,
                       allowed ? finding->resolved : NULL);
    if (observer->supervisor->config->trace && (!launching || finding->action == ACTION_EXEC))
        trace_request(observer->supervisor, record);
}

struct observer *observer_new(const struct supervisor *supervisor, struct audit *audit,
                              struct arena *arena)
{
    struct observer *observer = arena_take(arena, sizeof *observer);
    *observer = (struct observer){.supervisor = supervisor,
                                  .launcher = own_program(arena),
                                  .coverage = coverage_new(arena),
                                  .breaches = breaches_new(arena)};
    audit->watch = watch_request;
    audit->watcher = observer;
    return observer;
}

void note_findings(struct notification *notification)
{
    const struct supervisor *supervisor = notification->supervisor;
    const struct judgement *judgement = &notification->judgement;
    bool shown = supervisor->config->trace;
    for (size_t i = 0; i < judgement->count; i++)
        shown |= record_is_wanted(supervisor->launch, &judgement->findings[i]);
    int error = shown ? forecast_error(notification) : 0;
    for (size_t i = 0; i < judgement->count; i++) {
        const struct finding *finding = &judgement->findings[i];
        bool allowed = finding->verdict.answer == ANSWER_ALLOW;
        struct record record = {.pid = shown ? notification_process(notification) : 0,
                                .program = notification_program(notification),
                                .call = notification->name,
                                .finding = finding,
                                .outcome = allowed ? OUTCOME_ALLOW : OUTCOME_BREACH,
                                .cause = cause_of(notification, finding),
                                .error = error};
        if (finding->action == ACTION_EXEC)
            record.parent = process_parent(notification->thread);
        audit_request(supervisor->audit, &record);
    }
}

void note_hooked_read(struct notification *notification)
{
    coverage_count(notification->supervisor->observer->coverage, notification_program(notification),
                   NULL, NULL);
}

void note_failure(struct notification *notification, int error)
{
    const struct observer *observer = notification->supervisor->observer;
    const char *program = notification_program(notification);
    /* A hook first tries a name with symlinks off, and then makes the call that counts. */
    bool is_trial = error == ELOOP && notification->call.resolve & RESOLVE_NO_SYMLINKS;
    if (notification->marked && (is_trial || is_launcher(observer, program)))
        return;
    const char *cause = cause_of_failure(notification);
    /* The loader's search would swamp the count, and a hook may have seen what libc fails at. */
    if (!cause || !cause_is_routine(cause))
        coverage_count(observer->coverage, program, cause, NULL);
    if (notification->supervisor->config->trace)
        trace_failure(notification, cause, error);
}

void note_blind_spot(struct notification *notification, const char *channel, bool routine)
{
    if (!routine)
        notification->supervisor->observer->lost_sight = true;
    account_blind_spot(notification, channel);
    if (notification->supervisor->config->trace)
        trace_blind_spot(notification, channel);
}

bool observer_fails_on_escape(const struct observer *observer)
{
    return observer->supervisor->config->fail_on_escape &&
           (observer->lost_sight || coverage_own_escapes(observer->coverage) > 0);
}

void observer_print(const struct observer *observer, const struct tally *tallies)
{
    coverage_print(observer->coverage, &tallies[TALLY_ESCAPE]);
    if (!observer_fails_on_escape(observer))
        return;
    size_t count = coverage_own_escapes(observer->coverage);
    if (count > 0)
        fprintf(stderr,
                "  --fail-on-escape: %zu %s round the hooks, besides the loader's and libc's own\n",
                count, plural(count, "call went", "calls went"));
    else
        fputs("  --fail-on-escape: some calls were out of sight\n", stderr);
}

void observer_write_json(const struct observer *observer, struct json *json)
{
    json_count(json, "attempted_total", breaches_attempted(observer->breaches));
    coverage_write_json(observer->coverage, json);
}
