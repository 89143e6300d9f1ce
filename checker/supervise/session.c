#include "supervise/session.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "approval/gate.h"
#include "audit/retention.h"
#include "base/status.h"
#include "base/sys.h"
#include "broker/broker.h"
#include "broker/git.h"
#include "gateway/link/gateway.h"
#include "net/own_sockets.h"
#include "net/resolver.h"
#include "notify/cause.h"
#include "notify/credentials.h"
#include "notify/explain.h"
#include "notify/workers.h"
#include "observe/observe.h"
#include "supervise/control.h"
#include "supervise/job.h"
#include "supervise/summary.h"
#include "util/output.h"

struct session {
    struct startup *startup;
    struct audit audit;
    struct supervisor supervisor;
    struct sandbox sandbox;
    struct held_signals signals;
    struct child child;
    struct limits limits;
    struct run_changes changed;
};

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

static bool prepare(struct session *session)
{
    struct supervisor *supervisor = &session->supervisor;
    struct arena *arena = session->startup->arena;
    for (size_t i = 0; i < supervisor->plan->gap_count; i++)
        audit_unenforced(&session->audit, supervisor->plan->gaps[i]);
    if (!sandbox_prepare(&session->sandbox, supervisor->plan))
        return false;
    supervisor->causes = causes_new(arena);
    supervisor->resolver = resolver_new(supervisor, arena);
    supervisor->own_sockets = own_sockets_new(supervisor, arena);
    if (!in_mode(supervisor, IN_RUN))
        return (supervisor->observer = observer_new(supervisor, &session->audit, arena)) != NULL;
    supervisor->broker = broker_new(&session->startup->launch.policy, arena);
    supervisor->journal = journaling_start(session->startup, supervisor);
    supervisor->explanations = explanations_new(arena);
    return (supervisor->credentials = credentials_new(arena)) &&
           (supervisor->gate = gate_open(session->startup, session->audit.log));
}

/* The supervisor holds a descriptor for each waiting call, and none of the command's pipes. */
static void adjust_own_resources(const struct config *config)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    /* A core would put the unfiltered environment in the workspace. Only 1 stops a piped one. */
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) < 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int null = config->observing ? -1 : sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    sys_close(null);
}

/* Returns the command's wait status, or -1. */
static int supervise(struct session *session)
{
    struct supervisor *supervisor = &session->supervisor;
    struct arena *arena = session->startup->arena;
    struct child_setup setup = {session->startup, &session->sandbox, &session->signals,
                                &session->limits};
    if (!limits_start(&session->limits, supervisor->policy, &supervisor->plan->cgroup,
                      &session->audit, arena) ||
        !prepare(session) || !child_start(&session->child, &setup))
        return -1;
    supervisor->subreaper = session->child.subreaper.pid;
    if (supervisor->journal)
        journal_follow(supervisor->journal, supervisor->subreaper, session->child.pid);
    stderr_queue_open();
    workers_start(supervisor, session->child.listener,
                  in_mode(supervisor, IN_RUN) ? broker_notification : observe_notification, arena);
    adjust_own_resources(supervisor->config);
    if (!supervisor->config->observing)
        control_start(supervisor, session->startup);
    if (!supervisor->config->log)
        prune_logs(arena);
    int status = job_wait(&session->child, supervisor, &session->limits);
    workers_drain(supervisor->workers);
    if (supervisor->broker)
        git_guard_finish(supervisor);
    if (supervisor->gateway)
        gateway_finish(supervisor->gateway);
    if (supervisor->gate)
        gate_close(supervisor->gate);
    journaling_finish(&session->changed, supervisor, arena);
    if (status < 0 && !limit_was_met(&session->limits))
        say("the command's subreaper was killed, so the command was ended too");
    return status;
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
    char hash[CHAIN_HASH_SIZE];
    struct hinter hinter = {.policy = session->supervisor.policy,
                            .policy_was_named = startup->config->load.file,
                            .arena = startup->arena};
    struct summary summary = {.launch = &startup->launch,
                              .tallies = tally_finish(session->audit.tallies),
                              .hinter = &hinter,
                              .observer = session->supervisor.observer,
                              .limits = &session->limits,
                              .changed = &session->changed,
                              .hash = hash,
                              .arena = startup->arena};
    summary.status = exit_status(wait_status, summary.tallies, startup->config);
    if (summary.observer && observer_fails_on_escape(summary.observer))
        summary.status = STATUS_BREACH;
    log_close(session->audit.log, summary.status, hash);
    summary.lost = log_lost(session->audit.log);
    stderr_queue_close();
    if (startup->config->observing || session->child.pid == 0)
        return summary.status;
    setvbuf(stderr, arena_take(startup->arena, BUFSIZ), _IOFBF, BUFSIZ);
    if (startup->config->json)
        summary_print_json(&summary);
    else if (!startup->launch.quiet)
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

int session_run(struct startup *startup)
{
    const struct plan *plan = acceptable_plan(startup);
    if (!plan)
        return STATUS_OWN_FAILURE;
    /* Not on the stack, which the workers outlive. */
    struct session *session = arena_take(startup->arena, sizeof *session);
    session->startup = startup;
    session->supervisor = (struct supervisor){.config = startup->config,
                                              .launch = &startup->launch,
                                              .policy = &startup->launch.policy,
                                              .plan = plan,
                                              .audit = &session->audit};
    startup->launch.reads_unseen = plan->modes & READS_UNSEEN;
    fill_standard_descriptors();
    signals_hold(&session->signals);
    if (!startup_commit(startup))
        return STATUS_OWN_FAILURE;
    bool ready = !(plan->modes & IN_RUN) ||
                 (session->supervisor.gateway = gateway_new(&session->supervisor, startup));
    bool logging = ready && audit_open(&session->audit, startup);
    int wait_status = logging ? supervise(session) : -1;
    limits_finish(&session->limits);
    if (logging && limit_was_met(&session->limits))
        wait_status = W_EXITCODE(STATUS_LIMIT, 0);
    remove_private_tmp(&startup->launch); /* the subreaper may have been killed, or never started */
    int status = logging ? conclude(session, wait_status) : STATUS_OWN_FAILURE;
    if (startup->config->observing)
        signals_release(&session->signals);
    return status;
}
