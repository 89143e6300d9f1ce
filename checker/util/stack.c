#include "util/stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "base/sys.h"

enum { AMPLE_BYTES = 2 * 1024 * 1024, GUARD_BYTES = 256 * 1024 };

/* makecontext passes only ints. */
static void enter(unsigned run_high, unsigned run_low, unsigned high, unsigned low)
{
    void (*run)(void *) = (void (*)(void *))((uintptr_t)run_high << 32 | run_low);
    run((void *)((uintptr_t)high << 32 | low));
}

#define HALVES(pointer) (unsigned)((uintptr_t)(pointer) >> 32), (unsigned)(uintptr_t)(pointer)

void call_on_ample_stack(void (*run)(void *), void *argument)
{
    struct rlimit limit;
    ucontext_t caller, callee;
    bool small = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < AMPLE_BYTES;
    char *stack = small ? sys_map(GUARD_BYTES + AMPLE_BYTES) : NULL;
    if (!stack) {
        run(argument);
        return;
    }
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = AMPLE_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, (void (*)(void))enter, 4, HALVES(run), HALVES(argument));
    swapcontext(&caller, &callee);
}
