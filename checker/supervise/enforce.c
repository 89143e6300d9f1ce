/*
 * Under run the broker answers the command's calls, and this process takes its events.
 *
 * Beyond what docs/layers.md lists, a program can notice this:
 *
 * - prctl(PR_SET_DUMPABLE, 0) succeeds and does nothing, since the broker has to read the process.
 * - Opening a terminal does not make it a session leader's controlling one; TIOCSCTTY does.
 * - clone3, and openat2 with O_PATH, give ENOSYS, on which callers fall back. An openat2 flag above
 *   the 32nd gives EINVAL, as from a kernel without it.
 * - When threads race for the last descriptor, an open with O_CREAT and no O_EXCL may fail and
 *   leave an empty file. So may O_TRUNC empty one, with O_APPEND or O_RDONLY, or if it is setuid
 *   or setgid.
 * - With no free descriptor and a second fault, an open gives that fault's error and not EMFILE.
 * - A watcher outside the run may see a file's close a moment late.
 * - A run's own hidden file may show its old size to stat for a moment after a write.
 * - Deeper than 4,096 bytes, these fail: exec, getcwd unless every ancestor may be listed, a call
 *   that needs a question, and fchmod of a file that is open only for reading.
 * - After SIGSTOP to the broker, some kernels answer an open with 0. The shim repeats it.
 * - Only its tracer can open a process's /proc/PID/mem, while it is stopped. process_vm_readv and
 *   process_vm_writev give a tracer ENOSYS, so that it uses ptrace. CLONE_PTRACE and
 *   PTRACE_O_SUSPEND_SECCOMP are refused, and without Landlock so is ptrace.
 * - A tracee whose exec fails, and that then neither stops nor blocks, gets a SIGURG.
 */
#include <sys/wait.h>

#include "base/sys.h"
#include "feed/feed.h"
#include "git/repository.h"
#include "journal/clerk/clerk.h"
#include "supervise/session_state.h"
#include "util/output.h"

static void end_tree(const void *subreaper)
{
    subreaper_end_all(subreaper);
}

static struct broker_setup plan_setup(struct session *session)
{
    const struct startup *startup = session->startup;
    const struct monitor *monitor = &session->monitor;
    struct git_repository own;
    bool has_git = git_repository_around(&own, startup->launch.policy.workspace, startup->arena);
    return (struct broker_setup){.launch = startup->launch,
                                 .git_directory = has_git ? own.common : NULL,
                                 .modes = monitor->plan->modes,
                                 .execs_need_proof = monitor->plan->execs_need_proof,
                                 .best_effort = startup->config->best_effort,
                                 .subreaper = session->child.subreaper.pid,
                                 .journal = journaling_plan(startup, monitor->audit.log),
                                 .proxy_address = monitor->gateway.proxy_address};
}

static struct clerk *start_clerk(const struct session *session, const struct journal_setup *journal)
{
    struct clerk_options options = {.path = journal->path,
                                    .command = journal->command,
                                    .policy = session->monitor.policy,
                                    .subreaper = session->child.subreaper.pid,
                                    .first = session->child.pid};
    return journal->limit ? clerk_new(&options, session->startup->arena) : NULL;
}

static bool start_broker_and_command(struct session *session, struct broker_process *broker)
{
    struct monitor *monitor = &session->monitor;
    const struct child *child = &session->child;
    /* The command waits at its first exec, so the rest is done while the broker loads. */
    if (!broker_prepare(broker, monitor->plan, session->startup->arena) ||
        !session_start_command(session, broker) || !drop_own_capabilities() ||
        !monitor_open(monitor))
        return false;
    log_start_writer(monitor->audit.log);
    struct broker_setup setup = plan_setup(session);
    monitor->clerk = start_clerk(session, &setup.journal);
    broker->inbox =
        inbox_open(monitor, broker->calls, broker->notices, end_tree, &child->subreaper);
    setup.log_keeps_up = log_keeps_up(monitor->audit.log);
    if (!broker->inbox || !broker_set_up(broker, &setup, child->listener)) {
        say("the broker did not start, so the command was not run");
        return false;
    }
    sys_close(child->listener); /* so that every trapped call fails once the broker has gone */
    return true;
}

/* False if the broker had been killed. */
static bool finish(struct session *session, struct broker_process *broker)
{
    struct receipt receipt = {0};
    int journal;
    gateway_stop(&session->monitor.gateway);
    bool finished = broker_finish(broker, &receipt, &journal);
    if (!finished) {
        kill_descendants();
        journaling_finish_orphan(session->startup->launch.id, session->startup->arena);
    }
    monitor_close(&session->monitor);
    journaling_finish(&session->changed, &session->monitor, &receipt, journal);
    waitpid(broker->pid, NULL, 0);
    kill_descendants();
    return finished;
}

static void tell_feed(void *unused, const struct record *record)
{
    (void)unused;
    feed_request(record);
}

int enforce(struct session *session)
{
    session->monitor.audit.watch = tell_feed;
    session->monitor.audit.watch_refusal = feed_refusal;
    struct broker_process *broker = arena_take(session->startup->arena, sizeof *broker);
    if (!start_broker_and_command(session, broker)) {
        kill_descendants();
        return -1;
    }
    int status = session_await_command(session, broker, NULL);
    if (!finish(session, broker)) {
        say("the broker was killed, so the command was ended too");
        return -1;
    }
    return session_tell_of_loss(session, status);
}
