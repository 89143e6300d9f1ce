/* No rule governs a lock or a watch, but `run` traps these calls to order them after a close. */
#include <sys/file.h>
#include <sys/inotify.h>

#include "base/sys.h"
#include "hook.h"

HOOK(int, flock, (int fd, int operation))
{
    long result = uninterrupted_call(SYS_flock, fd, operation | LOCK_NB, 0);
    /* Only a call that really has to wait may be interrupted. */
    if (result == -EWOULDBLOCK && !(operation & LOCK_NB))
        result = sys_call(SYS_flock, fd, operation);
    return (int)with_errno(result);
}

HOOK(int, inotify_init1, (int flags))
{
    return (int)with_errno(uninterrupted_call(SYS_inotify_init1, flags, 0, 0));
}

HOOK(int, inotify_init, (void))
{
    return hook_inotify_init1(0);
}
