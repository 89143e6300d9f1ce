/* `run` traps getpeername for the gateway's sake, and a signal can interrupt any trapped call. */
#include <sys/socket.h>

#include "base/sys.h"
#include "hook.h"

HOOK(int, getpeername, (int fd, __SOCKADDR_ARG address, socklen_t *length))
{
    return (int)with_errno(
        uninterrupted_call(SYS_getpeername, fd, (long)address.__sockaddr__, (long)length));
}
