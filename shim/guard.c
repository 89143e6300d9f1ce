#include "guard.h"

#include <errno.h>
#include <pthread.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>

#include "report.h"
#include "state.h"

bool begin_cancellable(const char *name, int *type)
{
    if (__libc_single_threaded || strcmp(name, "syscall") == 0)
        return false;
    /* NOLINTNEXTLINE(cert-pos47-c): as libc does it, for the length of the system call only */
    return pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, type) == 0;
}

void end_cancellable(int type)
{
    pthread_setcanceltype(type, NULL);
}

static bool can_block(const struct call_row *row)
{
    return row->kind <= CALL_OPEN_HOW || row->kind == CALL_CONNECT || row->kind >= CALL_SENDTO;
}

bool interrupted_by_checker(const struct call *call)
{
    struct stat status;
    if (!shim_has_checker() || !can_block(call->row))
        return shim_has_checker();
    if (call_is_network(call->row))
        return call->flags & MSG_DONTWAIT ||
               sys_call(SYS_fcntl, call->dir[0], F_GETFL) & O_NONBLOCK;
    return call->flags & O_NONBLOCK || sys_stat(call->dir[0], call->path[0], &status, 0) < 0 ||
           !S_ISFIFO(status.st_mode);
}

long make_call(const char *name, const struct call *call, const long arguments[6])
{
    long marked[6], result;
    int mark = call_mark_argument(call->row), type;
    memcpy(marked, arguments, sizeof marked);
    marked[mark] = HOOK_MARK | (mark == 0 ? (uint32_t)marked[0] : 0);
    do {
        bool cancellable = can_block(call->row) && begin_cancellable(name, &type);
        result = sys_call6(call->row->number, marked[0], marked[1], marked[2], marked[3], marked[4],
                           marked[5]);
        if (cancellable)
            end_cancellable(type);
    } while (result == -EINTR && interrupted_by_checker(call));
    return result;
}

static int judge_message(struct judgement *judgement, const struct msghdr *message)
{
    judgement->count = 0;
    if (!message || !message->msg_name || message->msg_namelen == 0)
        return 0;
    size_t length = message->msg_namelen;
    if (length > sizeof(struct sockaddr_storage))
        length = sizeof(struct sockaddr_storage);
    return judge_address(judgement, message->msg_name, length, USE_SEND);
}

static int judge(struct judgement *judgement, const struct call *call)
{
    const long *values = call->values;
    switch (call->row->kind) {
    case CALL_CONNECT:
    case CALL_BIND:
        return judge_address(judgement, (const void *)values[0], (socklen_t)values[1],
                             call->row->kind == CALL_BIND ? USE_BIND : USE_CONNECT);
    case CALL_LISTEN:
        return judge_listen(judgement, call->dir[0]);
    case CALL_SENDTO:
        return judge_message(judgement, &(struct msghdr){.msg_name = (void *)values[2],
                                                         .msg_namelen = (socklen_t)values[3]});
    case CALL_SENDMSG:
    case CALL_SENDMMSG:
        return judge_message(judgement, (const struct msghdr *)values[0]);
    default:
        return judge_file_call(judgement, call);
    }
}

static int permit(const char *name, const struct call *call, bool libc_makes_it)
{
    if (!shim_judges())
        return 0;
    SCRATCH(scratch);
    int error = report_verdict(scratch, name, judge(&scratch->judgement, call));
    if (!error && libc_makes_it)
        report_hooked(scratch);
    return error;
}

int guard_permit(const char *name, long number, const long arguments[6])
{
    struct call call;
    call_decode(&call, call_row_for(number), arguments);
    return permit(name, &call, true);
}

bool guard_refuses_open(const char *name, const char *path, int flags)
{
    if (guard_permit_open(name, AT_FDCWD, path, flags) != -EACCES)
        return false;
    errno = EACCES;
    return true;
}

/* As the kernel does, sends the messages before the first that fails, and counts them. */
static long guard_messages(const char *name, struct call *call, const long arguments[6])
{
    const struct mmsghdr *messages = (const struct mmsghdr *)call->values[0];
    unsigned count = (unsigned)call->values[1], allowed = 0;
    int error = 0;
    for (; messages && allowed < count && allowed < UIO_MAXIOV; allowed++) {
        call->values[0] = (long)&messages[allowed];
        if ((error = permit(name, call, false)))
            break;
    }
    if (error && allowed == 0)
        return error;
    return make_call(
        name, call,
        GUARD_ARGUMENTS(arguments[0], messages, error ? allowed : count, arguments[3], 0, 0, 0));
}

long guard_call(const char *name, long number, const long arguments[6])
{
    struct call call;
    call_decode(&call, call_row_for(number), arguments);
    if (call.row->kind <= CALL_OPEN_HOW)
        return guard_open_call(name, &call, arguments);
    if (call.row->kind == CALL_EXEC)
        return guard_exec_call(name, &call, arguments);
    if (call.row->kind == CALL_SENDMMSG)
        return guard_messages(name, &call, arguments);
    int error = permit(name, &call, false), type;
    if (error && can_block(call.row) && begin_cancellable(name, &type))
        end_cancellable(type); /* a call that fails is a cancellation point all the same */
    return error ? error : make_call(name, &call, arguments);
}
