#include "gateway/confine.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/sys.h"

/* clang-format off */
static const char *const allowed_calls[] = {
    "read", "write", "recvmsg", "splice", "pipe2", "poll", "ppoll", "shutdown", "close",
    "epoll_create1", "epoll_ctl", "epoll_wait", "epoll_pwait",
    "brk", "munmap", "mremap", "madvise",
    "futex", "set_robust_list", "rseq", "sched_yield", "sched_getaffinity", "exit", "exit_group",
    "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
    "getpid", "gettid", "getrandom", "clock_gettime", "gettimeofday", "time", "clock_nanosleep",
};
/* clang-format on */

static int add_rules(scmp_filter_ctx filter)
{
    int error = 0;
    for (size_t i = 0; !error && i < COUNT(allowed_calls); i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
                                 seccomp_syscall_resolve_name(allowed_calls[i]), 0);
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
        {SCMP_SYS(setsockopt), {2, SCMP_CMP_EQ, SO_LINGER, 0}},
    };
    for (size_t i = 0; !error && i < COUNT(rules); i++)
        error =
            seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rules[i].call, 1, &rules[i].condition);
    return error;
}

int confine_self(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int error = filter ? (int)sys_call(SYS_capset, &header, none) : -ENOMEM;
    if (!error && !(error = add_rules(filter)))
        error = seccomp_load(filter);
    seccomp_release(filter);
    return error;
}
