/* A pid is in a register, so the call can be left to go on once that has been checked. */
#include "enforce/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "enforce/boundary.h"
#include "enforce/credentials.h"
#include "enforce/pins.h"
#include "engine/sys.h"
#include "watch/ledger.h"
#include "watch/target.h"

enum { IOPRIO_PROCESS = 1 };

static long continue_if_inside(struct notice *notice, pid_t pid)
{
    if (pid <= 0)
        return pid == 0 ? REPLY_CONTINUE : -EINVAL;
    if (!process_of_thread(pid))
        return -ESRCH;
    return boundary_check_process(notice, pid) ? -EPERM : REPLY_CONTINUE;
}

long guard_process_argument(struct notice *notice)
{
    return continue_if_inside(notice, (pid_t)notice->arguments[0]);
}

/* A group or a user may have processes outside. */
long guard_priority(struct notice *notice)
{
    int one_process = notice->request.data.nr == SYS_setpriority ? PRIO_PROCESS : IOPRIO_PROCESS;
    if ((int)notice->arguments[0] == one_process)
        return continue_if_inside(notice, (pid_t)notice->arguments[1]);
    ledger_refusal(notice, "a priority for many processes at once", NULL);
    return -EPERM;
}

struct group_signal {
    struct notice *notice;
    pid_t group; /* 0: every process but the sender */
    int number;
    long result;
};

static void signal_member(pid_t pid, void *context)
{
    struct group_signal *sending = context;
    if (sending->group ? getpgid(pid) != sending->group : pid == notice_process(sending->notice))
        return;
    long result = credentials_assume(sending->notice);
    if (!result)
        result = sys_call(SYS_kill, pid, sending->number);
    credentials_restore();
    if (sending->result)
        sending->result = result;
}

/* A process group may reach outside, as the command's own does. Its members inside are signalled.
 */
long guard_kill(struct notice *notice)
{
    pid_t pid = (pid_t)notice->arguments[0];
    if (pid > 0 || pid == INT_MIN)
        return pid > 0 ? continue_if_inside(notice, pid) : -ESRCH;
    struct group_signal sending = {notice, pid == -1 ? 0 : -pid, (int)notice->arguments[1], -ESRCH};
    if (pid == 0)
        sending.group = getpgid(notice->thread);
    process_visit_descendants(boundary_keeper(), signal_member, &sending);
    return sending.result;
}

struct group_search {
    pid_t group;
    bool found;
};

static void look_for_member(pid_t pid, void *context)
{
    struct group_search *search = context;
    search->found |= getpgid(pid) == search->group;
}

/* A member of an outside job could have the terminal stop the whole job. */
long guard_group_change(struct notice *notice)
{
    struct group_search search = {(pid_t)notice->arguments[1], false};
    if (search.group <= 0 || search.group == getpgrp() || boundary_contains(notice, search.group))
        return REPLY_CONTINUE;
    process_visit_descendants(boundary_keeper(), look_for_member, &search);
    if (search.found)
        return REPLY_CONTINUE;
    ledger_refusal(notice, "a place in a process group outside", NULL);
    return -EPERM;
}

static pid_t process_behind(int pidfd)
{
    char name[32], information[512] = "";
    snprintf(name, sizeof name, "fdinfo/%d", pidfd);
    sys_read_file(proc_path(getpid(), name).text, information, sizeof information);
    return (pid_t)strtol(status_field(information, "Pid"), NULL, 10);
}

/* The descriptor could be swapped after the check, so the checker sends through its own copy. */
long guard_pidfd_signal(struct notice *notice)
{
    if (notice->arguments[2] || (unsigned)notice->arguments[3])
        return -EINVAL;
    int pidfd = target_take_descriptor(notice, (int)notice->arguments[0]);
    if (pidfd < 0)
        return pidfd == -EBADF ? pidfd : -ENOSYS;
    pid_t pid = process_behind(pidfd);
    long result = pid > 0 ? continue_if_inside(notice, pid) : -ESRCH;
    if (result == REPLY_CONTINUE && !(result = credentials_assume(notice)))
        result = sys_call(SYS_pidfd_send_signal, pidfd, notice->arguments[1], NULL, 0);
    credentials_restore();
    sys_close(pidfd);
    return result;
}

long guard_signal_owner(struct notice *notice)
{
    pid_t owner = (pid_t)notice->arguments[2];
    /* A group is inside if its leader is. */
    return owner == INT_MIN ? -EINVAL : continue_if_inside(notice, abs(owner));
}

/* On a terminal, the signals would go to whichever group is in the foreground. */
long guard_async_signals(struct notice *notice)
{
    const long *given = notice->arguments;
    bool by_ioctl = notice->request.data.nr == SYS_ioctl;
    int on = 1, error = by_ioctl ? target_read(notice, &on, given[2], sizeof on) : 0;
    SCOPED int fd = error ? error : target_take_descriptor(notice, (int)given[0]);
    if (fd < 0)
        return fd;
    if (on && isatty(fd)) {
        ledger_refusal(notice, "signals from a terminal's input", NULL);
        return -EPERM;
    }
    return sys_call(notice->request.data.nr, fd, given[1], by_ioctl ? (long)&on : given[2]);
}
