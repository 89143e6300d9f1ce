/* No rule governs a lock, but `run` traps the call, and a signal can interrupt any trapped call. */
#include <sys/file.h>

#include "base/sys.h"
#include "hook.h"

HOOK(int, flock, (int fd, int operation))
{
    long result;
    do
        result = sys_call(SYS_flock, fd, operation | LOCK_NB);
    while (result == -EINTR);
    /* Only a call that really has to wait may be interrupted. */
    if (result == -EWOULDBLOCK && !(operation & LOCK_NB))
        result = sys_call(SYS_flock, fd, operation);
    return (int)with_errno(result);
}
