#include "watch/session.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/audit.h"
#include "audit/retention.h"
#include "cli/output.h"
#include "enforce/boundary.h"
#include "enforce/confine.h"
#include "enforce/mediate.h"
#include "engine/sys.h"
#include "launch/first_exec.h"
#include "launch/own_files.h"
#include "review/gate.h"
#include "watch/dispatch.h"
#include "watch/filter.h"
#include "watch/job.h"
#include "watch/ledger.h"
#include "watch/observe.h"
#include "watch/summary.h"
#include "watch/traps.h"
#include "watch/workers.h"

struct session {
    struct plan *plan;
    bool enforcing;
    struct confinement confinement;
    struct filter filter;
    struct keeper keeper;
};

static int confine_command(void *context)
{
    const struct session *session = context;
    if (session->enforcing && !confinement_enter(&session->confinement))
        return -1;
    int listener = filter_install(&session->filter);
    if (listener < 0)
        say("%s (%s)", filter_explain(listener), strerror(-listener));
    return listener < 0 ? -1 : listener;
}

static int execute_command(void *context)
{
    const struct session *session = context;
    job_release_signals();
    return first_exec(session->plan);
}

static void remove_private_tmp(void *context)
{
    const struct session *session = context;
    if (session->plan->launch.policy.private_tmp)
        remove_tree(session->plan->launch.policy.private_tmp);
}

static bool prepare(struct session *session)
{
    struct plan *plan = session->plan;
    unsigned circumstances =
        IN_CHECK | (policy_names_hosts(&plan->launch.policy) ? SERVING_DNS : 0);
    if (session->enforcing) {
        circumstances = session->confinement.circumstances;
        if (!confinement_prepare(&session->confinement, plan) || !gate_open(plan))
            return false;
    }
    ledger_open(&plan->launch);
    dispatch_configure(circumstances, session->enforcing ? mediate : observe);
    return filter_build(&session->filter, circumstances);
}

/* The checker holds a descriptor for each waiting call, and none of the command's pipes. */
static void settle_own_resources(const struct plan *plan)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    /* A core would put the unfiltered environment in the workspace. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int null = plan->observing ? -1 : sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    sys_close(null);
}

/* Returns the command's wait status, or -1. */
static int supervise(struct session *session)
{
    const struct plan *plan = session->plan;
    struct keeper_steps steps = {confine_command, execute_command, remove_private_tmp, session};
    if (!prepare(session) || !keeper_start(&session->keeper, &steps))
        return -1;
    boundary_set_keeper(session->keeper.pid);
    workers_start(session->keeper.listener, &plan->launch.policy, dispatch);
    settle_own_resources(plan);
    if (plan->default_log)
        prune_logs(&plan->invocation->arena);
    int status = job_wait(&session->keeper, plan->launch.quiet);
    workers_settle();
    if (status < 0)
        say("the command's keeper was killed, so the command was ended too");
    return status;
}

static int exit_status(int wait_status, const struct tally *tallies, const struct plan *plan)
{
    if (tallies[TALLY_BREACH].total > 0 && !plan->observing)
        return STATUS_BREACH;
    if (wait_status < 0)
        return STATUS_OWN_FAILURE;
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static int conclude(const struct session *session, int wait_status)
{
    static char buffer[BUFSIZ];
    const struct plan *plan = session->plan;
    char hash[CHAIN_HASH_SIZE];
    struct summary summary = {&plan->launch, tally_finish(), 0, hash, &plan->invocation->arena};
    summary.status = exit_status(wait_status, summary.tallies, plan);
    audit_close(summary.status, hash);
    if (plan->observing || session->keeper.command == 0)
        return summary.status;
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    if (plan->invocation->json)
        summary_print_json(&summary);
    else if (!plan->launch.quiet)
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

int session_run(struct plan *plan)
{
    static struct session session;
    session.plan = plan;
    session.enforcing = plan->launch.layer == LAYER_RUN;
    if (session.enforcing && !confinement_plan(&session.confinement, plan))
        return STATUS_OWN_FAILURE;
    fill_standard_descriptors();
    job_hold_signals();
    if (!plan_commit(plan))
        return STATUS_OWN_FAILURE;
    bool logging = audit_open(plan);
    int wait_status = logging ? supervise(&session) : -1;
    if (session.enforcing)
        gate_close();
    remove_private_tmp(&session); /* the keeper may have been killed, or never started */
    int status = logging ? conclude(&session, wait_status) : STATUS_OWN_FAILURE;
    if (plan->observing)
        job_release_signals();
    return status;
}
