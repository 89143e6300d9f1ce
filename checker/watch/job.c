#include "watch/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "record/clock.h"
#include "watch/workers.h"

enum { STRAGGLER_NOTICE_MS = 2000 };

static sigset_t original_mask;
static struct sigaction original_child_action;

struct job {
    const struct keeper *keeper;
    int status;
    bool ended;            /* the command itself has */
    bool told_off;         /* somebody has asked for an end */
    bool stopped_in_front; /* it had the terminal when it last stopped */
    int64_t ended_at, next_look;
};

void job_hold_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

void job_release_signals(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static void mask_one(int how, int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    pthread_sigmask(how, &one, NULL);
}

static bool is_stopped(pid_t pid)
{
    char status[STATUS_TEXT_SIZE];
    return process_read_status(pid, status) && *status_field(status, "State") == 'T';
}

/* `fg` wakes the whole group. A late copy of its signal would undo the next Ctrl-Z. */
static bool missed_continuation(const struct job *job)
{
    sigset_t pending;
    return is_stopped(job->keeper->command) && sigpending(&pending) == 0 &&
           !sigismember(&pending, SIGTSTP);
}

/* The terminal signals a whole process group, so the command usually has its own copy. */
static bool command_needs_copy(const struct job *job, const struct signalfd_siginfo *event)
{
    pid_t sender = (pid_t)event->ssi_pid, keeper = job->keeper->pid;
    if (event->ssi_signo == SIGCONT && !missed_continuation(job))
        return false;
    if (event->ssi_code <= SI_USER)
        return sender != getpid() && sender != keeper && !process_descends_from(sender, keeper);
    if (event->ssi_signo == SIGHUP && getsid(0) == getpid())
        return true;
    return event->ssi_code == SI_KERNEL && getpgid(job->keeper->command) != getpgrp();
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

static void take_signal(struct job *job, int signals)
{
    struct signalfd_siginfo event;
    if (read(signals, &event, sizeof event) != sizeof event)
        return;
    int number = (int)event.ssi_signo;
    bool ends = number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    job->told_off |= ends;
    /* `fg` gives the terminal to the checker's group, which a guarded shell has left. */
    if (number == SIGCONT && job->stopped_in_front)
        owns_terminal(getpgrp(), getpgid(job->keeper->command));
    if (job->ended && ends)
        keeper_end_all(job->keeper);
    else if (!job->ended && command_needs_copy(job, &event))
        kill(job->keeper->command, number);
}

/* The signal is raised while blocked, so a SIGCONT from now on cancels it. */
static void stop_too(struct job *job, int signal_number)
{
    struct pollfd news = {job->keeper->channel, POLLIN, 0};
    job->stopped_in_front = owns_terminal(getpgid(job->keeper->command), 0);
    if (signal_number == SIGSTOP && !job->stopped_in_front)
        return;
    if (signal_number != SIGTTIN && signal_number != SIGTTOU)
        signal_number = SIGTSTP;
    raise(signal_number);
    if (poll(&news, 1, 0) > 0 || !is_stopped(job->keeper->command))
        raise(SIGCONT);
    mask_one(SIG_UNBLOCK, signal_number);
    mask_one(SIG_BLOCK, signal_number);
}

static bool take_status(struct job *job)
{
    int status;
    if (!keeper_next_status(job->keeper, &status))
        return false;
    if (WIFSTOPPED(status))
        stop_too(job, WSTOPSIG(status));
    if (WIFSTOPPED(status) || WIFCONTINUED(status))
        return true;
    job->status = status;
    job->ended = true;
    job->ended_at = milliseconds_now();
    if (job->told_off && WIFSIGNALED(status))
        keeper_end_all(job->keeper);
    return true;
}

static void mention_stragglers(struct job *job)
{
    if (!job->ended_at || milliseconds_now() - job->ended_at < STRAGGLER_NOTICE_MS)
        return;
    size_t count = process_visit_descendants(job->keeper->pid, NULL, NULL);
    job->ended_at = 0;
    if (count > 0)
        say("the command has ended; waiting for %zu %s that it left running (Ctrl-C ends %s)",
            count, plural(count, "process", "processes"), plural(count, "it", "them"));
}

int job_wait(const struct keeper *keeper, bool quiet)
{
    struct job job = {.keeper = keeper, .status = -1};
    sigset_t passed;
    sigfillset(&passed);
    sigdelset(&passed, SIGCHLD);
    int signals = signalfd(-1, &passed, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd waits[] = {{keeper->channel, POLLIN, 0}, {signals, POLLIN, 0}};
    do {
        int64_t now = milliseconds_now();
        if (now >= job.next_look)
            job.next_look = now + workers_watch();
        if (!quiet)
            mention_stragglers(&job);
        poll(waits, COUNT(waits), (int)(job.next_look - now));
        if (waits[1].revents)
            take_signal(&job, signals);
    } while (!waits[0].revents || take_status(&job));
    /* If the keeper was killed, its orphans are this process's now. */
    waitpid(keeper->pid, NULL, 0);
    end_descendants();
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
