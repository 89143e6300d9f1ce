#include "supervise/child.h"

#include <errno.h>
#include <linux/close_range.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/status.h"
#include "base/sys.h"
#include "supervise/first_exec.h"
#include "supervise/journaling.h"
#include "util/output.h"
#include "util/own_files.h"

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

static bool await_greeting(struct child *child)
{
    struct greeting greeting;
    greeting_prepare(&greeting);
    if (recvmsg(child->subreaper.channel, &greeting.header, MSG_CMSG_CLOEXEC) <= 0 ||
        !CMSG_FIRSTHDR(&greeting.header))
        return false;
    child->pid = greeting.command;
    memcpy(&child->listener, CMSG_DATA(CMSG_FIRSTHDR(&greeting.header)), sizeof child->listener);
    return true;
}

static bool unshare_descriptors(void)
{
    return sys_call(SYS_close_range, ~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0;
}

/*
 * Once its filter is in place the command cannot send a descriptor, for that call would be trapped
 * with nobody listening. So it shares the subreaper's table, and only writes the number.
 */
static _Noreturn void become_command(const struct child_setup *setup, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int listener = limits_enter(setup->limits) ? sandbox_enter(setup->sandbox) : -1;
    unshare_descriptors();
    if (write(report, &listener, sizeof listener) != sizeof listener || listener < 0)
        _exit(STATUS_OWN_FAILURE);
    signals_release(setup->signals);
    _exit(first_exec(setup->startup, NULL));
}

/* The pipe's other end is shared too, so only a signal tells of a command that has died. */
static int await_listener(int report)
{
    int listener = -1;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    SCOPED int child_events = signalfd(-1, &children, SFD_CLOEXEC);
    struct pollfd waits[] = {{report, POLLIN, 0}, {child_events, POLLIN, 0}};
    poll(waits, COUNT(waits), -1);
    return waits[0].revents && read(report, &listener, sizeof listener) > 0 ? listener : -1;
}

/*
 * So that the subreaper outlives a SIGKILL to the whole job, and tidies up. A session leader's
 * group is orphaned and ignores Ctrl-Z; a parent elsewhere in that session would change that.
 */
static void leave_the_job(void)
{
    if (getpgrp() == getsid(0))
        setsid();
    else
        setpgid(0, 0);
}

static pid_t start_command(const void *setup, int channel)
{
    int report[2];
    pid_t command =
        pipe2(report, O_CLOEXEC) < 0 ? -errno : (pid_t)sys_call(SYS_clone, CLONE_FILES | SIGCHLD);
    if (command == 0)
        become_command(setup, report[1]);
    if (command < 0) {
        say("cannot start the command: %s", strerror(-command));
        return -1;
    }
    leave_the_job();
    int listener = await_listener(report[0]);
    if (listener < 0)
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

void remove_private_tmp(const struct launch *launch)
{
    if (launch->policy.private_tmp)
        remove_tree(launch->policy.private_tmp);
    if (launch->policy.trust_directory)
        remove_tree(launch->policy.trust_directory);
}

/* In the subreaper, for the supervisor can be killed at any time. */
static void tidy(const void *context)
{
    const struct child_setup *setup = context;
    remove_private_tmp(&setup->startup->launch);
    journaling_finish_orphan(setup->startup->launch.id, setup->startup->arena);
}

bool child_start(struct child *child, const struct child_setup *setup)
{
    struct subreaper_task task = {.start = start_command, .tidy = tidy, .context = setup};
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* in case the subreaper is killed */
    if (subreaper_start(&child->subreaper, &task))
        return await_greeting(child);
    say("cannot start the command: %s", strerror(errno));
    return false;
}
