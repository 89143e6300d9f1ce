#include "observe/observer.h"

#include <errno.h>
#include <linux/openat2.h>

#include "feed/feed.h"
#include "observe/causes.h"
#include "observe/forecast.h"
#include "observe/trace.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/process.h"

static bool is_launcher(const struct observer *observer, const char *program)
{
    return strcmp(program, observer->launcher) == 0;
}

static enum call_path path_of(const char *cause)
{
    return !cause ? CALL_HOOKED : cause_is_routine(cause) ? CALL_ROUTINE : CALL_ESCAPED;
}

static void watch_request(void *context, const struct record *record)
{
    const struct observer *observer = context;
    const struct request *request = record->request;
    bool allowed = record->verdict == LOGGED_ALLOW;
    bool launching = !record->cause && is_launcher(observer, record->program);
    if (record->verdict == LOGGED_BREACH)
        breaches_add(observer->breaches, record);
    feed_request(record);
    if (!launching) {
        coverage_count(observer->coverage, record->program, record->cause,
                       allowed ? request->resolved : NULL);
        feed_call(record->verdict == LOGGED_BREACH ? CALL_BREACH : path_of(record->cause), record);
    }
    if (observer->config->trace && (!launching || request->action == ACTION_EXEC))
        trace_request(observer->run, record);
}

struct observer *observer_new(const struct run_state *run, const struct config *config,
                              struct audit *audit, struct arena *arena)
{
    struct observer *observer = arena_take(arena, sizeof *observer);
    *observer = (struct observer){.run = run,
                                  .config = config,
                                  .audit = audit,
                                  .launcher = own_program(arena),
                                  .coverage = coverage_new(arena),
                                  .breaches = breaches_new(arena)};
    audit->watch = watch_request;
    audit->watcher = observer;
    return observer;
}

void note_requests(struct notification *notification)
{
    const struct run_state *run = notification->run;
    const struct judged_call *judged = &notification->judged;
    bool shown = run->observer->config->trace;
    for (size_t i = 0; i < judged->count; i++)
        shown |= record_is_wanted(run->launch, &judged->requests[i]);
    int error = shown ? forecast_error(notification) : 0;
    for (size_t i = 0; i < judged->count; i++) {
        const struct request *request = &judged->requests[i];
        bool allowed = request->verdict.kind == VERDICT_ALLOW;
        struct record record = {.pid = shown ? notification_process(notification) : 0,
                                .program = notification_program(notification),
                                .call = notification->name,
                                .request = request,
                                .verdict = allowed ? LOGGED_ALLOW : LOGGED_BREACH,
                                .cause = observed_cause(notification, request),
                                .error = error};
        if (request->action == ACTION_EXEC)
            record.parent = process_parent(notification->thread);
        audit_request(run->observer->audit, &record, NULL);
    }
}

void note_plain_read(struct notification *notification)
{
    const char *program =
        coverage_count_hooked(notification->run->observer->coverage, notification);
    struct request request = {.action = ACTION_READ,
                              .resolved = notification->judged.paths[0].path};
    feed_call(
        CALL_HOOKED,
        &(struct record){.program = program, .call = notification->name, .request = &request});
}

void note_failure(struct notification *notification, int error)
{
    const struct observer *observer = notification->run->observer;
    const char *program = notification_program(notification);
    /* A hook first tries a name with symlinks off, and then makes the call that counts. */
    bool is_trial = error == ELOOP && notification->call.resolve & RESOLVE_NO_SYMLINKS;
    if (notification->marked && (is_trial || is_launcher(observer, program)))
        return;
    const char *cause = cause_of_failure(notification);
    /* The loader's search would swamp the count, and a hook may have seen what libc fails at. */
    if (!cause || !cause_is_routine(cause)) {
        coverage_count(observer->coverage, program, cause, NULL);
        feed_call(path_of(cause), NULL);
    }
    if (notification->run->observer->config->trace)
        trace_failure(notification, cause, error);
}

void note_blind_spot(struct notification *notification, const char *channel, bool routine)
{
    if (!routine)
        notification->run->observer->lost_sight = true;
    audit_blind_spot(notification->run->observer->audit, notification_process(notification),
                     notification_program(notification), channel);
    if (notification->run->observer->config->trace)
        trace_blind_spot(notification, channel);
}

void note_out_of_reach(struct notification *notification, const char *program, const char *cause)
{
    audit_out_of_reach(notification->run->observer->audit, notification_process(notification),
                       program, cause);
}

bool observer_fails_on_escape(const struct observer *observer)
{
    return observer->config->fail_on_escape &&
           (observer->lost_sight || coverage_own_escapes(observer->coverage) > 0);
}

void observer_print_failure(FILE *out, const struct observer *observer)
{
    if (!observer_fails_on_escape(observer))
        return;
    size_t count = coverage_own_escapes(observer->coverage);
    if (count > 0)
        fprintf(out,
                "  --fail-on-escape: %zu %s round the hooks, besides the loader's and libc's own\n",
                count, plural(count, "call went", "calls went"));
    else
        fputs("  --fail-on-escape: some calls were out of sight\n", out);
}

void observer_write_json(const struct observer *observer, struct json *json)
{
    json_count(json, "attempted_total", breaches_attempted(observer->breaches));
    coverage_write_json(observer->coverage, json);
}
