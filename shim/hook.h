/* How a hook is declared. Its C name differs from its symbol, to stay clear of libc's headers. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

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

/* True, with errno set, if `result` is an error. */
static inline _Bool failed(long result)
{
    return with_errno(result) < 0;
}
