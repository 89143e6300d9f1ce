#include "supervise/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "supervise/pause.h"
#include "supervise/stragglers.h"
#include "util/stopped.h"
#include "util/thread.h"

enum { STRAGGLER_MENTION_MS = 2000, GRACE_MS = 500, LONGEST_END_MS = 10000, IDLE_LOOK_MS = 200 };

struct job {
    const struct child *child;
    const struct startup *startup;
    const struct limits *limits;
    struct broker_process *broker; /* or NULL */
    int status;
    int ending_signal; /* the last that asked for an end, or 0 */
    bool end_is_limited;
    bool ended;            /* the command itself has */
    bool asked_to_end;     /* somebody has asked for an end */
    bool stopped_in_front; /* it had the terminal when it last stopped */
    int64_t ended_at, next_look;
};

static void mask_one(int how, int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    pthread_sigmask(how, &one, NULL);
}

/* `fg` wakes the whole group. A late copy of its signal would undo the next Ctrl-Z. */
static bool missed_continuation(const struct job *job)
{
    sigset_t pending;
    return process_is_stopped(job->child->pid) && sigpending(&pending) == 0 &&
           !sigismember(&pending, SIGTSTP);
}

/* The terminal signals a whole process group, so the command usually has its own copy. */
static bool command_needs_copy(const struct job *job, const struct signalfd_siginfo *event)
{
    pid_t sender = (pid_t)event->ssi_pid, subreaper = job->child->subreaper.pid;
    if (event->ssi_signo == SIGCONT && !missed_continuation(job))
        return false;
    if (event->ssi_code <= SI_USER)
        return sender != getpid() && sender != subreaper &&
               !process_descends_from(sender, subreaper);
    if (event->ssi_signo == SIGHUP && getsid(0) == getpid())
        return true;
    return event->ssi_code == SI_KERNEL && getpgid(job->child->pid) != getpgrp();
}

/* True if the group is in the foreground, which then passes to `heir` unless that is 0. */
static bool owns_terminal(pid_t group, pid_t heir)
{
    int terminal = sys_open(AT_FDCWD, "/dev/tty", O_RDONLY | O_NONBLOCK, 0);
    bool owns = terminal >= 0 && tcgetpgrp(terminal) == group;
    if (owns && heir > 0)
        tcsetpgrp(terminal, heir);
    if (terminal >= 0)
        sys_close(terminal);
    return owns;
}

/* Without those that were ignored at launch, as under nohup. */
static sigset_t ending_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    struct sigaction action;
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    return set;
}

/* Neither an unread stderr nor a stalled mount may keep a signal from ending the process. */
static void *enforce_end(void *asking_signal)
{
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    sigset_t endings = ending_signals();
    int number = (int)(intptr_t)asking_signal, waited_ms = 0;
    if (!number && sigwait(&endings, &number) != 0)
        return NULL;
    do
        usleep(GRACE_MS * 1000);
    while ((waited_ms += GRACE_MS) < LONGEST_END_MS && poll(&output, 1, 0) > 0);
    job_die_by(number);
    return NULL;
}

/* With no signal, from when one arrives. */
static void limit_end(struct job *job, int asking_signal)
{
    if (!job->end_is_limited && !job->startup->config->observing)
        job->end_is_limited = start_thread(enforce_end, (void *)(intptr_t)asking_signal);
}

static void end_the_rest(struct job *job)
{
    subreaper_end_all(&job->child->subreaper);
    limit_end(job, job->ending_signal);
}

static void take_signal(struct job *job, int signals)
{
    struct signalfd_siginfo event;
    if (read(signals, &event, sizeof event) != sizeof event)
        return;
    int number = (int)event.ssi_signo;
    sigset_t endings = ending_signals();
    /* A hangup reaches by itself those that it is meant for, and spares what nohup started. */
    bool ends = number != SIGHUP && sigismember(&endings, number);
    if (sigismember(&endings, number)) {
        job->ending_signal = number;
        pause_cancel();
    }
    job->asked_to_end |= ends;
    /* `fg` gives the terminal to the supervisor's group, which a guarded shell has left. */
    if (number == SIGCONT && job->stopped_in_front)
        owns_terminal(getpgrp(), getpgid(job->child->pid));
    if (job->ended && ends)
        end_the_rest(job);
    else if (!job->ended && command_needs_copy(job, &event))
        kill(job->child->pid, number);
}

/* The signal is raised while blocked, so a SIGCONT from now on cancels it. */
static void stop_too(struct job *job, int signal_number)
{
    struct pollfd news = {job->child->subreaper.channel, POLLIN, 0};
    job->stopped_in_front = owns_terminal(getpgid(job->child->pid), 0);
    if (signal_number == SIGSTOP && !job->stopped_in_front)
        return;
    if (signal_number != SIGTTIN && signal_number != SIGTTOU)
        signal_number = SIGTSTP;
    /* `undo` asks a stopped run for nothing, so no change may be left waiting for the clerk. */
    bool paused =
        job->broker && broker_order(job->broker, (struct order){.kind = ORDER_PAUSE}) == 0;
    raise(signal_number);
    if (poll(&news, 1, 0) > 0 || !process_is_stopped(job->child->pid))
        raise(SIGCONT);
    mask_one(SIG_UNBLOCK, signal_number);
    mask_one(SIG_BLOCK, signal_number);
    if (paused)
        broker_order(job->broker, (struct order){.kind = ORDER_RESUME});
}

static bool take_status(struct job *job)
{
    int status;
    if (!subreaper_next_status(&job->child->subreaper, &status))
        return false;
    if (WIFSTOPPED(status) && !limits_end_run(job->limits) && !pause_is_on())
        stop_too(job, WSTOPSIG(status));
    if (WIFSTOPPED(status) || WIFCONTINUED(status))
        return true;
    job->status = status;
    job->ended = true;
    job->ended_at = milliseconds_now();
    if (job->asked_to_end && WIFSIGNALED(status))
        end_the_rest(job);
    /* The kernel would do this as the session's leader ended, had that been the command. */
    if (job->ending_signal == SIGHUP && getsid(0) == getpid())
        kill(0, SIGHUP);
    return true;
}

static void mention_stragglers(struct job *job)
{
    if (!job->ended_at || milliseconds_now() - job->ended_at < STRAGGLER_MENTION_MS)
        return;
    job->ended_at = 0;
    sigset_t endings = ending_signals();
    stragglers_mention(job->child->subreaper.pid, owns_terminal(getpgrp(), 0),
                       sigismember(&endings, SIGINT));
}

int job_wait(const struct child *child, const struct startup *startup, struct limits *limits,
             struct broker_process *broker, struct workers *workers)
{
    struct job job = {
        .child = child, .startup = startup, .limits = limits, .broker = broker, .status = -1};
    sigset_t passed;
    sigfillset(&passed);
    sigdelset(&passed, SIGCHLD);
    int signals = signalfd(-1, &passed, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd waits[] = {{child->subreaper.channel, POLLIN, 0}, {signals, POLLIN, 0}};
    do {
        int64_t now = milliseconds_now();
        if (now >= job.next_look)
            job.next_look = now + (workers ? workers_watch(workers) : IDLE_LOOK_MS);
        mention_stragglers(&job);
        int pause_ms = limits_watch(limits, &child->subreaper);
        poll(waits, COUNT(waits), MIN(pause_ms, (int)(job.next_look - now)));
        if (waits[1].revents)
            take_signal(&job, signals);
    } while (!waits[0].revents || take_status(&job));
    /* Ctrl-C is everyday input to an agent, and says nothing of how its run should end. */
    limit_end(&job, job.ending_signal == SIGINT ? 0 : job.ending_signal);
    sys_close(signals);
    return job.status;
}

void job_die_by(int signal_number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    mask_one(SIG_UNBLOCK, signal_number);
}
