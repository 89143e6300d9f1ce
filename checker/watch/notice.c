#include "watch/notice.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "engine/sys.h"
#include "launch/process.h"

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1
#endif
#ifndef SECCOMP_ADDFD_FLAG_SEND
#define SECCOMP_ADDFD_FLAG_SEND 2
#endif

/* Kernel-internal: the signal's handler runs, and the call restarts or fails as SA_RESTART says. */
enum { ERESTARTSYS = 512 };

static long ask_listener(const struct notice *notice, unsigned long request, const void *argument)
{
    long result;
    do
        result = sys_call(SYS_ioctl, notice->listener, request, argument);
    while (result == -EINTR);
    return result;
}

void listener_tune(int listener)
{
    sys_call(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
             SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
}

int notice_receive(struct notice *notice)
{
    notice->request = (struct seccomp_notif){0};
    int error = (int)ask_listener(notice, SECCOMP_IOCTL_NOTIF_RECV, &notice->request);
    notice->thread = (pid_t)notice->request.pid;
    notice->program[0] = '\0';
    notice->marked = false;
    memcpy(notice->arguments, notice->request.data.args, sizeof notice->arguments);
    return error;
}

long reply_descriptor(struct notice *notice, int fd, int open_flags)
{
    notice->descriptor = fd;
    notice->open_flags = open_flags;
    return fd < 0 ? fd : REPLY_DESCRIPTOR;
}

/*
 * Linux 5.14 installs the descriptor and answers in one step. The target may then run before the
 * copy here is closed, so a file open for writing takes two: a lingering writer would make it busy.
 */
static long send_descriptor(const struct notice *notice)
{
    bool at_once = (notice->open_flags & O_ACCMODE) == O_RDONLY;
    struct seccomp_notif_addfd addition = {.id = notice->request.id,
                                           .flags = at_once ? SECCOMP_ADDFD_FLAG_SEND : 0,
                                           .srcfd = (unsigned)notice->descriptor,
                                           .newfd_flags = (unsigned)notice->open_flags & O_CLOEXEC};
    long result = ask_listener(notice, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    if (at_once && result == -EINVAL) {
        addition.flags = 0;
        result = ask_listener(notice, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    }
    sys_close(notice->descriptor);
    return result >= 0 && addition.flags ? REPLY_SENT : result;
}

void notice_reply(struct notice *notice, long reply)
{
    if (reply == REPLY_DESCRIPTOR)
        reply = send_descriptor(notice);
    if (reply == REPLY_SENT)
        return;
    struct seccomp_notif_resp response = {.id = notice->request.id};
    if (reply == REPLY_CONTINUE)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (reply < 0)
        response.error = (int)reply;
    else
        response.val = reply;
    ask_listener(notice, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

bool notice_is_live(const struct notice *notice)
{
    return ask_listener(notice, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->request.id) == 0;
}

static uint64_t signal_set(const char *status, const char *name)
{
    return strtoull(status_field(status, name), NULL, 16);
}

static int interruption_despite(const struct notice *notice, uint64_t put_off)
{
    char status[STATUS_TEXT_SIZE];
    if (!process_read_status(notice->thread, status) || !notice_is_live(notice))
        return -EINTR;
    uint64_t wanted = ~(signal_set(status, "SigBlk") | put_off);
    if (signal_set(status, "SigPnd") & wanted)
        return -ERESTARTSYS;
    if (!(signal_set(status, "ShdPnd") & wanted))
        return 0;
    /* A process's signal goes to its first thread if that wants it. Of the others, who knows. */
    return notice_process(notice) == notice->thread ? -ERESTARTSYS : -EINTR;
}

int notice_interruption(const struct notice *notice)
{
    return interruption_despite(notice, 0);
}

int notice_abandonment(const struct notice *notice)
{
    static const int routine[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGCHLD, SIGWINCH, SIGURG, SIGIO};
    uint64_t put_off = 0;
    for (size_t i = 0; i < COUNT(routine); i++)
        put_off |= 1ULL << (routine[i] - 1);
    return interruption_despite(notice, put_off);
}

pid_t notice_process(const struct notice *notice)
{
    pid_t process = process_of_thread(notice->thread);
    return process ? process : notice->thread;
}

const char *notice_program(struct notice *notice)
{
    return notice->program[0] ? notice->program : process_program(notice->thread, notice->program);
}
