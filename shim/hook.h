/*
 * How a hook is declared. Its C name differs from its symbol, to stay clear of libc's headers.
 *
 * Results, errno, descriptor numbers and cancellation points are libc's own. The hooks of
 * async-signal-safe functions take no lock and no heap, and work before constructors, after vfork
 * and on an 8 KiB stack. Beyond what docs/layers.md lists, a program can notice this:
 *
 * - system, popen and wordexp put LD_PRELOAD and the rules back into the caller's environ.
 * - After chroot, rules match paths as seen from the new root.
 * - tmpfile uses TMPDIR if /tmp may not be written.
 * - posix_spawn's file actions are judged in the parent, so /dev/fd/N is the parent's, and none is
 *   made for a missing program. Programs built for glibc before 2.15 lose the fallback to sh.
 * - ftw and nftw read a directory whole before they visit its entries.
 * - wordexp lists a forbidden directory, which check reports, and the hook drops the matches.
 * - fopen with "c" or ",ccs=" is judged and then made, unlike other opens, which are pinned.
 * - dlerror names "/proc/(Permission denied by agentguard)" for a refused library.
 * - A refused syslog message is dropped, with its LOG_PERROR copy.
 * - openat2 and pidfd_spawn exist even where libc lacks them; pidfd_spawn then gives ENOSYS.
 * - A hook may hold a descriptor for a moment, so another thread can get a higher number.
 * - A program with its own __asan_default_options needs verify_asan_link_order=0 there.
 * - A program's own seccomp filter sees openat2 for openat. It may refuse that, but not kill.
 * - After 64 records, a process with one thread keeps the log open as descriptor 1023, where fstat
 *   can find it. A renamed log gets records for up to 20 ms more.
 */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#include "base/sys.h"

#define EXPORTED __attribute__((visibility("default")))

#define HOOK(type, name, parameters)                     \
    EXPORTED type hook_##name parameters __asm__(#name); \
    type hook_##name parameters

/* Another symbol for the same hook, such as the form for 64-bit offsets. */
#define ALIAS(name, hook) \
    EXPORTED extern __typeof__(hook_##hook) hook_##name __asm__(#name) __attribute__((alias(#hook)))

/* The function that the hook stands in front of, or NULL if this libc has none. */
#define NEXT(name)                                               \
    (__extension__({                                             \
        static void *_Atomic cached;                             \
        (__typeof__(&hook_##name))next_function(&cached, #name); \
    }))

static inline void *next_function(void *_Atomic *cached, const char *name)
{
    if (!*cached)
        *cached = dlsym(RTLD_NEXT, name);
    return *cached;
}

/* From the kernel's way of failing to libc's. */
static inline long with_errno(long result)
{
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

/* For a call that never waits by itself: `run` traps it, and a signal can interrupt any trap. */
static inline long uninterrupted_call(long number, long first, long second, long third)
{
    long result;
    do
        result = sys_call(number, first, second, third);
    while (result == -EINTR);
    return result;
}

/* True, with errno set, if `result` is an error. */
static inline _Bool failed(long result)
{
    return with_errno(result) < 0;
}
