#include "supervise/session.h"

#include <sys/wait.h>
#include <unistd.h>

#include "approval/alert.h"
#include "audit/retention.h"
#include "base/status.h"
#include "base/sys.h"
#include "feed/feed.h"
#include "home/home.h"
#include "settings/settings.h"
#include "supervise/control.h"
#include "supervise/job.h"
#include "supervise/session_state.h"
#include "supervise/summary.h"
#include "util/output.h"
#include "util/resources.h"

/* NULL, after naming it, if there is something that cannot be enforced and no --best-effort. */
static const struct plan *acceptable_plan(const struct startup *startup)
{
    struct kernel kernel = kernel_detect(startup->config);
    if (!kernel.memory_access) {
        say("cannot %s: %s",
            startup->launch.layer == LAYER_RUN ? "enforce the policy" : "watch the command",
            NO_MEMORY_ACCESS);
        return NULL;
    }
    const struct plan *plan = plan_for(&startup->launch, &kernel, startup->arena);
    if (plan->gap_count == 0 || startup->config->best_effort)
        return plan;
    for (size_t i = 0; i < plan->gap_count; i++)
        say("cannot enforce the policy: %s", plan->gaps[i]);
    say("the command was not started; `agentguard doctor` says more%s",
        startup->launch.layer == LAYER_RUN ? ", and --best-effort goes on anyway" : "");
    return NULL;
}

bool session_start_command(struct session *session, struct broker_process *broker)
{
    struct child_setup setup = {session->startup, &session->sandbox, &session->signals,
                                &session->limits, &session->monitor, broker};
    if (!child_start(&session->child, &setup))
        return false;
    session->monitor.subreaper = session->child.subreaper.pid;
    stderr_queue_open();
    return true;
}

int session_await_command(struct session *session, struct broker_process *broker,
                          struct workers *workers)
{
    const struct config *config = session->startup->config;
    adjust_own_resources(!config->observing);
    home_start_refresh(session->monitor.home);
    if (!config->observing)
        session->control = control_start(&session->monitor, &session->limits, broker);
    feed_start(session->child.pid, session->child.subreaper.pid);
    if (!config->log)
        prune_logs(session->startup->arena);
    return job_wait(&session->child, session->startup, &session->limits, broker, workers);
}

int session_tell_of_loss(const struct session *session, int status)
{
    if (status < 0 && session->limits.stopping)
        return W_EXITCODE(0, SIGKILL);
    if (status < 0 && !limit_was_met(&session->limits))
        say("the command's subreaper was killed, so the command was ended too");
    return status;
}

/* Returns the command's wait status, or -1. */
static int supervise(struct session *session)
{
    const struct monitor *monitor = &session->monitor;
    const struct plan *plan = monitor->plan;
    if (!session->startup->config->observing)
        feed_open(session->startup, &session->monitor.policy);
    if (!limits_start(&session->limits, monitor->policy, &plan->cgroup, &monitor->audit,
                      session->startup->arena))
        return -1;
    for (size_t i = 0; i < plan->gap_count; i++)
        audit_unenforced(&monitor->audit, plan->gaps[i]);
    if (!sandbox_prepare(&session->sandbox, plan))
        return -1;
    return plan->modes & IN_RUN ? enforce(session) : observe(session);
}

static int exit_status(int wait_status, const struct tally *tallies, const struct config *config)
{
    if (tallies[TALLY_BREACH].total > 0 && !config->observing)
        return STATUS_BREACH;
    return wait_status < 0 ? STATUS_OWN_FAILURE : shell_status(wait_status);
}

static int conclude(const struct session *session, int wait_status)
{
    const struct startup *startup = session->startup;
    const struct config *config = startup->config;
    bool has_summary = !config->observing && session->child.pid != 0;
    char hash[CHAIN_HASH_SIZE] = "";
    struct hinter hinter = {.policy = session->monitor.policy,
                            .policy_was_named = startup->config->load.file,
                            .arena = startup->arena};
    struct summary summary = {.launch = &startup->launch,
                              .held = stderr_take_held(),
                              .log_was_named = config->log,
                              .tallies = tally_finish(session->monitor.audit.tallies),
                              .hinter = &hinter,
                              .observer = session->observer,
                              .limits = &session->limits,
                              .changed = &session->changed,
                              .hash = hash,
                              .arena = startup->arena};
    summary.status = exit_status(wait_status, summary.tallies, startup->config);
    if (summary.observer && observer_fails_on_escape(summary.observer))
        summary.status = STATUS_BREACH;
    if (has_summary && !config->json && !config->quiet)
        summary_prepare(&summary, session->monitor.audit.log);
    log_close(session->monitor.audit.log, summary.status, hash);
    summary.lost = log_lost(session->monitor.audit.log);
    feed_end(summary.status);
    stderr_queue_close();
    if (!has_summary) {
        fputs(summary.held, stderr);
        return summary.status;
    }
    setvbuf(stderr, arena_take(startup->arena, BUFSIZ), _IOFBF, BUFSIZ);
    if (config->json)
        summary_print_json(&summary);
    else if (config->quiet)
        summary_print_quietly(&summary);
    else
        summary_print(&summary);
    fflush(stderr);
    if (wait_status > 0 && WIFSIGNALED(wait_status) && summary.status != STATUS_BREACH)
        job_die_by(WTERMSIG(wait_status));
    return summary.status;
}

/* A closed standard descriptor would be taken by the log, and inherited as the command's output. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        sys_close(fd);
}

static bool prepare_home(struct session *session)
{
    const struct startup *startup = session->startup;
    if (!startup->launch.policy.private_home)
        return true;
    session->monitor.home = home_prepare(&startup->launch, startup->arena);
    session->monitor.await_home = home_await_path;
    return session->monitor.home != NULL;
}

int session_run(struct startup *startup)
{
    const struct plan *plan = acceptable_plan(startup);
    if (!plan)
        return STATUS_OWN_FAILURE;
    /* Not on the stack, which the workers outlive. */
    struct session *session = arena_take(startup->arena, sizeof *session);
    session->startup = startup;
    session->monitor =
        (struct monitor){.startup = startup, .policy = &startup->launch.policy, .plan = plan};
    startup->launch.reads_unseen = plan->modes & READS_UNSEEN;
    fill_standard_descriptors();
    if (!alerts_prepare(startup))
        return STATUS_OWN_FAILURE;
    if (plan->modes & IN_RUN &&
        !fetch_secrets(&session->monitor.gateway.fetched, &startup->launch.policy, startup->arena))
        return STATUS_OWN_FAILURE;
    if (!prepare_home(session)) /* before signals are held, so that Ctrl-C ends a long first copy */
        return STATUS_OWN_FAILURE;
    signals_hold(&session->signals);
    if (!startup_commit(startup))
        return STATUS_OWN_FAILURE;
    bool ready = !(plan->modes & IN_RUN) || gateway_prepare(&session->monitor.gateway, startup);
    if (ready)
        settings_place(startup, home_store_of(session->monitor.home));
    bool logging = ready && audit_open(&session->monitor.audit, startup);
    int wait_status = logging ? supervise(session) : -1;
    home_finish(session->monitor.home);
    limits_finish(&session->limits);
    if (session->control)
        control_end(session->control);
    if (logging && limit_was_met(&session->limits))
        wait_status = W_EXITCODE(STATUS_LIMIT, 0);
    remove_private_tmp(&startup->launch); /* the subreaper may have been killed, or never started */
    int status = logging ? conclude(session, wait_status) : STATUS_OWN_FAILURE;
    if (startup->config->observing)
        signals_release(&session->signals);
    return status;
}
