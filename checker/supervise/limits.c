#include "supervise/limits.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "supervise/pause.h"
#include "util/output.h"
#include "util/process.h"

enum { SAMPLE_MS = 100, GRACE_MS = 2000, SPARE_TASKS = 128 };

/* The supervisor stops when its command does, which must not put the deadline off. */
static void wake_after(uint64_t milliseconds)
{
    timer_t timer;
    struct timespec wait = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};
    if (timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT},
                     &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){.it_interval = {1, 0}, .it_value = wait},
                      NULL);
}

bool limits_start(struct limits *limits, const struct policy *policy, const struct cgroup *cgroup,
                  const struct audit *audit, struct arena *arena)
{
    const struct amount *time = &policy->limits[LIMIT_TIME];
    *limits = (struct limits){.amounts = policy->limits,
                              .audit = audit,
                              .cgroup = *cgroup,
                              .met = LIMIT_COUNT,
                              .deadline = INT64_MAX};
    if (time->text) {
        limits->deadline = milliseconds_now() + (int64_t)time->value;
        wake_after(time->value);
    }
    return !cgroup->home || cgroup_create(&limits->cgroup, policy->limits, arena);
}

static uint64_t number_in(const char *status, const char *field)
{
    return strtoull(status_field(status, field), NULL, 10);
}

static uint64_t tasks_of_user(void)
{
    char status[STATUS_TEXT_SIZE];
    uint64_t tasks = 0;
    glob_t files = {0};
    glob("/proc/[0-9]*/status", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (sys_read_file(files.gl_pathv[i], status, sizeof status) > 0 &&
            number_in(status, "Uid") == getuid())
            tasks += number_in(status, "Threads");
    globfree(&files);
    return tasks;
}

/* For a burst between two samples. The kernel counts all of the user's tasks, hence the room. */
static void bound_forks(uint64_t allowed)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NPROC, &limit);
    rlim_t most = tasks_of_user() + allowed + SPARE_TASKS;
    setrlimit(RLIMIT_NPROC, &(struct rlimit){limit.rlim_cur < most ? limit.rlim_cur : most,
                                             limit.rlim_max < most ? limit.rlim_max : most});
}

bool limits_enter(const struct limits *limits)
{
    if (!limits->cgroup.run && limits->amounts[LIMIT_PROCESSES].text)
        bound_forks(limits->amounts[LIMIT_PROCESSES].value);
    return cgroup_join(&limits->cgroup);
}

static void add_usage(pid_t pid, void *context)
{
    uint64_t *usage = context;
    char status[STATUS_TEXT_SIZE];
    process_read_status(pid, status);
    usage[LIMIT_PROCESSES] += number_in(status, "Threads");
    usage[LIMIT_MEMORY] += (number_in(status, "RssAnon") + number_in(status, "RssShmem") +
                            number_in(status, "VmSwap")) *
                           1024;
}

static enum limit sample(const struct limits *limits, pid_t subreaper)
{
    uint64_t usage[LIMIT_COUNT] = {0};
    if (limits->cgroup.run)
        return cgroup_limit_met(&limits->cgroup);
    process_visit_descendants(subreaper, add_usage, usage);
    for (enum limit limit = LIMIT_PROCESSES; limit <= LIMIT_MEMORY; limit++)
        if (limits->amounts[limit].text && usage[limit] > limits->amounts[limit].value)
            return limit;
    return LIMIT_COUNT;
}

static void meet(struct limits *limits, enum limit limit)
{
    if (limit == LIMIT_COUNT || limit_was_met(limits) || !limits->amounts[limit].text)
        return;
    limits->met = limit;
    struct text event = log_begin_event(limits->audit->log, getpid(), "limit");
    record_add_string(&event, "limit", limit_names[limit]);
    record_add_string(&event, "value", limits->amounts[limit].text);
    log_write(limits->audit->log, &event);
    say("the run met its limit (%s = %s); ending the command and all that it started",
        limit_names[limit], limits->amounts[limit].text);
}

static void ask_to_end(pid_t pid, void *unused)
{
    (void)unused;
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
}

int limits_watch(struct limits *limits, const struct subreaper *subreaper)
{
    int64_t now = milliseconds_now();
    bool samples = limits->amounts[LIMIT_PROCESSES].text || limits->amounts[LIMIT_MEMORY].text;
    if (!limits_end_run(limits) && (limits->stop_asked || now >= limits->deadline)) {
        limits->stopping = limits->stop_asked;
        if (limits->stopping)
            say("`agentguard stop` is ending the command and all that it started");
        else
            meet(limits, LIMIT_TIME);
        pause_cancel();
        process_visit_descendants(subreaper->pid, ask_to_end, NULL);
        limits->deadline = now + GRACE_MS;
    } else if (!limits_end_run(limits) && samples && now >= limits->next_sample) {
        meet(limits, sample(limits, subreaper->pid));
        limits->next_sample = now + SAMPLE_MS;
        limits->deadline = limit_was_met(limits) ? now : limits->deadline;
    }
    if (now >= limits->deadline) {
        cgroup_kill(&limits->cgroup);
        subreaper_end_all(subreaper);
        limits->deadline = INT64_MAX;
    }
    int64_t wait = limits->deadline - now, longest = samples ? SAMPLE_MS : INT_MAX;
    return (int)(wait < longest ? wait : longest);
}

void limits_finish(struct limits *limits)
{
    if (limits->cgroup.run)
        meet(limits, cgroup_limit_met(&limits->cgroup));
    cgroup_remove(&limits->cgroup);
}
