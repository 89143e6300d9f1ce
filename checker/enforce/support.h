/* What this machine offers to enforce a policy with. */
#pragma once

#include <stdbool.h>

struct support {
    int landlock_abi;   /* 0: none */
    int landlock_error; /* then why */
    bool socket_access; /* pidfd_getfd: the checker can act on a target's socket */
    bool memory_access; /* it can read a descendant's memory, and trace it */
    bool openat2;
};

/* Cheap enough for every launch. `abi_cap` is -1, or the newest Landlock ABI to use. */
struct support support_detect(int abi_cap);

/* Tries a listener in a child process. Returns 0, or filter_install's error. */
int support_try_listener(void);

/* Why there is no Landlock, and what would bring it. */
const char *support_explain_landlock(const struct support *support);

struct invocation;
#define LANDLOCK_ABI_FLAG                                                                    \
    {                                                                                        \
        "landlock-abi", "N", "use no Landlock ABI newer than N, as an older kernel would", 0 \
    }

/* The value of that flag, or -1. Ends the process if it is no number. */
int landlock_abi_cap(const struct invocation *invocation);

#define NO_MEMORY_ACCESS                                                                       \
    "the checker may not read the command's memory; kernel.yama.ptrace_scope must be 0 or 1, " \
    "and process_vm_readv allowed; `run` refuses that call, so agentguard cannot be nested"
