#include "notify/notification.h"

#include <errno.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/sys.h"
#include "notify/foreign.h"
#include "util/process.h"

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1
#endif
#ifndef SECCOMP_ADDFD_FLAG_SEND
#define SECCOMP_ADDFD_FLAG_SEND 2
#endif

/* Kernel-internal: the signal's handler runs, and the call restarts or fails as SA_RESTART says. */
enum { ERESTARTSYS = 512 };

#define REPLY_CONTINUE LONG_MIN

static long ask_listener(const struct notification *notification, unsigned long request,
                         const void *argument)
{
    long result;
    do
        result = sys_call(SYS_ioctl, notification->listener, request, argument);
    while (result == -EINTR);
    return result;
}

void listener_tune(int listener)
{
    sys_call(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
             SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
}

int notification_receive(struct notification *notification)
{
    notification->request = (struct seccomp_notif){0};
    int error = (int)ask_listener(notification, SECCOMP_IOCTL_NOTIF_RECV, &notification->request);
    notification->thread = (pid_t)notification->request.pid;
    notification->program[0] = '\0';
    notification->marked = false;
    notification->judgement.policy = notification->supervisor->policy;
    notification->foreign = is_foreign_call(notification);
    memcpy(notification->arguments, notification->request.data.args,
           sizeof notification->arguments);
    return error;
}

int notification_meet_link(void *notification, const char *path, pid_t proc_link_owner)
{
    (void)path, (void)proc_link_owner;
    return ((struct notification *)notification)->call.resolve & RESOLVE_NO_SYMLINKS ? -ELOOP : 0;
}

void notification_decode(struct notification *notification, const struct call_row *row)
{
    long mark = notification->arguments[call_mark_argument(row)];
    notification->name = row->name;
    notification->marked = !notification->foreign && mark >> 32 == HOOK_MARK >> 32;
    notification->caller = (struct caller){notification->thread, process_of_thread,
                                           notification_meet_link, notification};
    notification->judgement.count = 0;
    call_decode(&notification->call, row, notification->arguments);
}

static bool reason_holds(const struct supervisor *supervisor, enum continue_reason reason)
{
    switch (reason) {
    case CONTINUE_OBSERVING:
        return in_mode(supervisor, IN_CHECK);
    case CONTINUE_EXEC_IN_LANDLOCK:
        return !supervisor->plan->execs_need_proof;
    case CONTINUE_EXEC_BEST_EFFORT:
        return supervisor->config->best_effort;
    case CONTINUE_SEND_ON_STREAM:
        return in_mode(supervisor, NO_SOCKET_ACCESS);
    default:
        return true;
    }
}

long reply_continue(const struct notification *notification, enum continue_reason reason)
{
    return reason_holds(notification->supervisor, reason) ? REPLY_CONTINUE : -EPERM;
}

long reply_descriptor(struct notification *notification, int fd, int open_flags)
{
    notification->descriptor = fd;
    notification->open_flags = open_flags;
    return fd < 0 ? fd : REPLY_DESCRIPTOR;
}

/*
 * Linux 5.14 installs the descriptor and answers in one step. The target may then run before the
 * copy here is closed, so a file open for writing takes two: a lingering writer would make it busy.
 */
static long send_descriptor(const struct notification *notification)
{
    bool at_once = (notification->open_flags & O_ACCMODE) == O_RDONLY;
    struct seccomp_notif_addfd addition = {.id = notification->request.id,
                                           .flags = at_once ? SECCOMP_ADDFD_FLAG_SEND : 0,
                                           .srcfd = (unsigned)notification->descriptor,
                                           .newfd_flags =
                                               (unsigned)notification->open_flags & O_CLOEXEC};
    long result = ask_listener(notification, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    if (at_once && result == -EINVAL) {
        addition.flags = 0;
        result = ask_listener(notification, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    }
    sys_close(notification->descriptor);
    return result >= 0 && addition.flags ? REPLY_SENT : result;
}

void notification_reply(struct notification *notification, long reply)
{
    if (reply == REPLY_DESCRIPTOR)
        reply = send_descriptor(notification);
    if (reply == REPLY_SENT)
        return;
    struct seccomp_notif_resp response = {.id = notification->request.id};
    if (reply == REPLY_CONTINUE)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (reply < 0)
        response.error = (int)reply;
    else
        response.val = reply;
    ask_listener(notification, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

bool notification_is_live(const struct notification *notification)
{
    return ask_listener(notification, SECCOMP_IOCTL_NOTIF_ID_VALID, &notification->request.id) == 0;
}

static uint64_t signal_set(const char *status, const char *name)
{
    return strtoull(status_field(status, name), NULL, 16);
}

static int interruption_despite(const struct notification *notification, uint64_t put_off)
{
    char status[STATUS_TEXT_SIZE];
    if (!process_read_status(notification->thread, status) || !notification_is_live(notification))
        return -EINTR;
    uint64_t wanted = ~(signal_set(status, "SigBlk") | put_off);
    if (signal_set(status, "SigPnd") & wanted)
        return -ERESTARTSYS;
    if (!(signal_set(status, "ShdPnd") & wanted))
        return 0;
    /* A process's signal goes to its first thread if that wants it. Of the others, who knows. */
    return notification_process(notification) == notification->thread ? -ERESTARTSYS : -EINTR;
}

int notification_interruption(const struct notification *notification)
{
    return interruption_despite(notification, 0);
}

int notification_abandonment(const struct notification *notification)
{
    static const int routine[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGCHLD, SIGWINCH, SIGURG, SIGIO};
    uint64_t put_off = 0;
    for (size_t i = 0; i < COUNT(routine); i++)
        put_off |= 1ULL << (routine[i] - 1);
    return interruption_despite(notification, put_off);
}

pid_t notification_process(const struct notification *notification)
{
    pid_t process = process_of_thread(notification->thread);
    return process ? process : notification->thread;
}

const char *notification_program(struct notification *notification)
{
    return notification->program[0] ? notification->program
                                    : process_program(notification->thread, notification->program);
}
