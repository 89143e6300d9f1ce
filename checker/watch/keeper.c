#include "watch/keeper.h"

#include <errno.h>
#include <linux/close_range.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output.h"
#include "engine/status.h"
#include "engine/sys.h"
#include "launch/process.h"

/* The first message: the command's pid, with the listener attached. */
struct greeting {
    struct msghdr header;
    struct iovec body;
    pid_t command;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void greeting_prepare(struct greeting *greeting)
{
    *greeting = (struct greeting){.body = {&greeting->command, sizeof greeting->command}};
    greeting->header = (struct msghdr){.msg_iov = &greeting->body,
                                       .msg_iovlen = 1,
                                       .msg_control = greeting->control,
                                       .msg_controllen = sizeof greeting->control};
}

static void greet(int channel, pid_t command, int listener)
{
    struct greeting greeting;
    greeting_prepare(&greeting);
    greeting.command = command;
    struct cmsghdr *control = CMSG_FIRSTHDR(&greeting.header);
    *control = (struct cmsghdr){CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &listener, sizeof listener);
    sendmsg(channel, &greeting.header, MSG_NOSIGNAL);
}

static bool await_greeting(struct keeper *keeper)
{
    struct greeting greeting;
    greeting_prepare(&greeting);
    if (recvmsg(keeper->channel, &greeting.header, MSG_CMSG_CLOEXEC) <= 0 ||
        !CMSG_FIRSTHDR(&greeting.header))
        return false;
    keeper->command = greeting.command;
    memcpy(&keeper->listener, CMSG_DATA(CMSG_FIRSTHDR(&greeting.header)), sizeof keeper->listener);
    return true;
}

static void kill_process(pid_t pid, void *unused)
{
    (void)unused;
    kill(pid, SIGKILL);
}

void end_descendants(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0) {
        if (reaped > 0)
            continue;
        process_visit_descendants(getpid(), kill_process, NULL);
        usleep(1000);
    }
}

static bool unshare_descriptors(void)
{
    return sys_call(SYS_close_range, ~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0;
}

/*
 * Once its filter is in place the command cannot send a descriptor, for that call would be trapped
 * with nobody listening. So it shares the keeper's table, and only writes the number.
 */
static _Noreturn void become_command(const struct keeper_steps *steps, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int listener = steps->confine(steps->context);
    unshare_descriptors();
    if (write(report, &listener, sizeof listener) != sizeof listener || listener < 0)
        _exit(STATUS_OWN_FAILURE);
    _exit(steps->execute(steps->context));
}

static pid_t start_command(const struct keeper_steps *steps, int channel, int child_events)
{
    int report[2], listener = -1;
    pid_t command =
        pipe2(report, O_CLOEXEC) < 0 ? -errno : (pid_t)sys_call(SYS_clone, CLONE_FILES | SIGCHLD);
    if (command == 0)
        become_command(steps, report[1]);
    if (command < 0) {
        say("cannot start the command: %s", strerror(-command));
        return -1;
    }
    struct pollfd waits[] = {{report[0], POLLIN, 0}, {child_events, POLLIN, 0}};
    poll(waits, COUNT(waits), -1);
    if (!waits[0].revents || read(report[0], &listener, sizeof listener) < 0 || listener < 0)
        return -1;
    greet(channel, command, listener);
    close(listener);
    /* Whoever reads the command's output must see it end when the command closes it. */
    if (unshare_descriptors()) {
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
    }
    return command;
}

/* False when no child is left. */
static bool reap(pid_t command, int channel, pid_t checker)
{
    static bool stopped;
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        /* A child can make its parent its tracer, and would then stop at every signal. */
        if (WIFSTOPPED(status) && ptrace(PTRACE_DETACH, child, NULL, (long)WSTOPSIG(status)) == 0)
            continue;
        if (child != command)
            continue;
        send(channel, &status, sizeof status, MSG_NOSIGNAL | MSG_DONTWAIT);
        /* The checker stops along with the command, and must go on with it. */
        if (stopped && !WIFSTOPPED(status))
            kill(checker, SIGCONT);
        stopped = WIFSTOPPED(status);
    }
    return child == 0;
}

static _Noreturn void keep(const struct keeper_steps *steps, int channel, pid_t checker)
{
    struct signalfd_siginfo event;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int child_events = signalfd(-1, &children, SFD_CLOEXEC);
    pid_t command = start_command(steps, channel, child_events);
    prctl(PR_SET_NAME, "guard-keeper"); /* so that killing by name leaves it to tidy up */
    struct pollfd waits[] = {{channel, POLLIN, 0}, {child_events, POLLIN, 0}};
    while (command > 0 && reap(command, channel, checker)) {
        poll(waits, COUNT(waits), -1);
        if (waits[0].revents || (waits[1].revents && read(child_events, &event, sizeof event) < 0))
            break;
    }
    end_descendants();
    steps->tidy(steps->context);
    _exit(0);
}

bool keeper_start(struct keeper *keeper, const struct keeper_steps *steps)
{
    int ends[2];
    pid_t checker = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (keeper->pid = fork()) < 0) {
        say("cannot start the command: %s", strerror(errno));
        return false;
    }
    close(ends[keeper->pid == 0 ? 0 : 1]);
    if (keeper->pid == 0)
        keep(steps, ends[1], checker);
    keeper->channel = ends[0];
    return await_greeting(keeper);
}

bool keeper_next_status(const struct keeper *keeper, int *status)
{
    return recv(keeper->channel, status, sizeof *status, 0) == sizeof *status;
}

void keeper_end_all(const struct keeper *keeper)
{
    shutdown(keeper->channel, SHUT_WR);
}
