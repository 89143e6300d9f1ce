/* Shells end with _exit, which runs no destructor. */
#include <unistd.h>

#include "base/sys.h"
#include "hook.h"
#include "state.h"

HOOK(void, _exit, (int status))
{
    shim_leave();
    for (;;)
        sys_call(SYS_exit_group, status);
}
ALIAS(_Exit, _exit);

__attribute__((destructor)) static void leave(void)
{
    shim_leave();
}
