#include "watch/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "calls/tell.h"
#include "cli/output.h"
#include "watch/traps.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1U << 5)
#endif

/* libseccomp has no rule for "any newer call", so that test goes in front of its program. */
static const struct sock_filter preamble[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_UNKNOWN_CALL, 0, 2),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 1, 0), /* a tracer's way to skip a call */
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
};

static int add_rule(scmp_filter_ctx context, uint32_t action, int number,
                    const struct condition conditions[2])
{
    struct scmp_arg_cmp tests[2];
    unsigned count = 0;
    for (; count < 2 && conditions[count].test != ALWAYS; count++) {
        const struct condition *condition = &conditions[count];
        tests[count] = (struct scmp_arg_cmp){condition->argument,
                                             condition->test == IS_NOT ? SCMP_CMP_NE : SCMP_CMP_GT,
                                             condition->value, 0};
        if (condition->test == MASKED_IS)
            tests[count] = (struct scmp_arg_cmp){condition->argument, SCMP_CMP_MASKED_EQ,
                                                 condition->mask, condition->value};
    }
    return seccomp_rule_add_array(context, action, number, count, tests);
}

static int notify_if(scmp_filter_ctx context, int number, struct condition condition)
{
    return add_rule(context, SCMP_ACT_NOTIFY, number, (struct condition[2]){condition});
}

/* An open's flags are in a register, where the target cannot change them after the filter. */
static int add_open(scmp_filter_ctx context, const struct call_row *row, unsigned circumstances)
{
    static const unsigned changing_flags[] = {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC};
    unsigned flags = (unsigned)call_argument(row, 'f');
    if (!(circumstances & READS_UNSEEN))
        return notify_if(context, row->number, (struct condition){MASKED_IS, flags, 0, O_PATH});
    int error =
        notify_if(context, row->number, (struct condition){MASKED_IS, 5, RETRY_MARK, UINT64_MAX});
    for (size_t i = 0; !error && i < COUNT(changing_flags); i++)
        error = notify_if(
            context, row->number,
            (struct condition){MASKED_IS, flags, changing_flags[i], changing_flags[i] | O_PATH});
    return error;
}

static int add_call(scmp_filter_ctx context, const struct call_row *row, unsigned circumstances)
{
    if (row->kind == CALL_OPEN && call_argument(row, 'f') >= 0)
        return add_open(context, row, circumstances);
    if (row->kind == CALL_SENDTO)
        return notify_if(context, row->number, (struct condition){IS_NOT, 4, 0, 0});
    return notify_if(context, row->number, (struct condition){0});
}

static int add_rules(scmp_filter_ctx context, unsigned circumstances)
{
    int error = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    for (size_t i = 0; !error && i < call_row_count; i++)
        error = add_call(context, &call_rows[i], circumstances);
    for (const struct trap *trap = traps; !error && trap < traps + trap_count; trap++) {
        bool notifies = trap->handler || trap->subject;
        if (trap->circumstances & circumstances)
            error = add_rule(context,
                             notifies ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO((unsigned)trap->error),
                             trap->number, trap->conditions);
    }
    return error;
}

static int export_code(scmp_filter_ctx context, struct filter *filter)
{
    int fd = memfd_create("filter", MFD_CLOEXEC);
    int error = fd < 0 ? -errno : seccomp_export_bpf(context, fd);
    ssize_t length =
        pread(fd, filter->code + COUNT(preamble), sizeof filter->code - sizeof preamble, 0);
    close(fd);
    memcpy(filter->code, preamble, sizeof preamble);
    filter->length = (unsigned short)(COUNT(preamble) + (size_t)length / sizeof *filter->code);
    return error || length > 0 ? error : -EIO;
}

bool filter_build(struct filter *filter, unsigned circumstances)
{
    seccomp_api_set(5); /* spares its probing of the kernel; installing is the real test */
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    int error = context ? add_rules(context, circumstances) : -ENOMEM;
    if (!error)
        error = export_code(context, filter);
    seccomp_release(context);
    if (error)
        say("cannot build the seccomp filter: %s", strerror(-error));
    return !error;
}

int filter_install(const struct filter *filter)
{
    struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    /* From Linux 5.19, a signal cannot cancel a call that the checker has begun to carry out. */
    long listener = sys_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                             flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
    if (listener == -EINVAL)
        listener = sys_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return (int)listener;
}

const char *filter_explain(int error)
{
    if (error == -EBUSY)
        return "this process tree already has a seccomp listener and can have only one; agentguard "
               "cannot be nested, nor run under WSL2's mirrored networking";
    return "seccomp user notification is not available; it needs Linux 5.9, and a container that "
           "allows the seccomp call";
}
