/* `run` traps getpeername for the gateway's sake, and a signal can interrupt any trapped call. */
#include <sys/socket.h>

#include "base/sys.h"
#include "hook.h"

HOOK(int, getpeername, (int fd, __SOCKADDR_ARG address, socklen_t *length))
{
    long result;
    do
        result = sys_call(SYS_getpeername, fd, address.__sockaddr__, length);
    while (result == -EINTR);
    return (int)with_errno(result);
}
