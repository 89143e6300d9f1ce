#include "enforce/support.h"

#include <bsd/stdlib.h>
#include <errno.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "enforce/credentials.h"
#include "engine/sys.h"
#include "watch/filter.h"

static bool can_take_descriptors(void)
{
    /* A kernel that has the call, and no filter in front of it, complains about the descriptor. */
    return sys_call(SYS_pidfd_getfd, -1, 0, 0) == -EBADF;
}

static bool can_read_descendants(void)
{
    char scope[8] = "0", byte = 0;
    struct iovec one = {&byte, 1};
    sys_read_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    return (scope[0] < '2' || (scope[0] == '2' && credentials_can_trace())) &&
           process_vm_readv(getpid(), &one, 1, &one, 1, 0) == 1;
}

struct support support_detect(int abi_cap)
{
    long abi = sys_call(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct support support = {.landlock_abi = abi > 0 ? (int)abi : 0,
                              .landlock_error = abi < 0 ? (int)-abi : 0,
                              .socket_access = can_take_descriptors(),
                              .memory_access = can_read_descendants(),
                              .openat2 = sys_call(SYS_openat2, AT_FDCWD, "", NULL, 0) == -EINVAL};
    if (abi_cap >= 0 && abi_cap < support.landlock_abi)
        support.landlock_abi = abi_cap;
    return support;
}

int support_try_listener(void)
{
    static const struct filter allow_all = {{BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}, 1};
    int status;
    pid_t child = fork();
    if (child == 0) {
        int listener = filter_install(&allow_all);
        _exit(listener < 0 ? -listener : 0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return -errno;
    return WIFEXITED(status) ? -WEXITSTATUS(status) : -ENOSYS;
}

const char *support_explain_landlock(const struct support *support)
{
    switch (support->landlock_error) {
    case 0:
        return "Landlock is turned off by --landlock-abi 0";
    case EOPNOTSUPP:
        return "Landlock is built into this kernel but turned off; add it to the lsm= boot option";
    case ENOSYS:
        return "Landlock is missing; it needs Linux 5.13, and a container that allows its calls";
    default:
        return "Landlock is refused here, probably by a container's seccomp profile";
    }
}

int landlock_abi_cap(const struct invocation *invocation)
{
    const char *value = flag_value(invocation, "landlock-abi"), *error = NULL;
    int cap = value ? (int)strtonum(value, 0, 1000, &error) : -1;
    if (error)
        exit(usage_error(invocation->command, "--landlock-abi takes a number, not '%s'", value));
    return cap;
}
