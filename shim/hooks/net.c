/* Connecting, sending to an address, binding and listening. */
#include <sys/socket.h>

#include "guard.h"
#include "hook.h"
#include "sends.h"

HOOK(int, connect, (int fd, const void *address, socklen_t length))
{
    return GUARDED("connect", SYS_connect, fd, address, length);
}
ALIAS(__connect, connect);

HOOK(int, bind, (int fd, const void *address, socklen_t length))
{
    return GUARDED("bind", SYS_bind, fd, address, length);
}

HOOK(int, listen, (int fd, int backlog))
{
    return GUARDED("listen", SYS_listen, fd, backlog);
}

HOOK(ssize_t, sendto,
     (int fd, const void *data, size_t size, int flags, const void *address, socklen_t length))
{
    return with_errno(GUARD_CALL("sendto", SYS_sendto, fd, data, size, flags, address, length));
}

HOOK(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags))
{
    return guard_sendmsg(fd, message, flags);
}

HOOK(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags))
{
    return GUARDED("sendmmsg", SYS_sendmmsg, fd, messages, count, flags);
}
