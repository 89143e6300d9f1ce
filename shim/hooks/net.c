/* Connecting, sending to an address, binding and listening. */
#include <netinet/in.h>
#include <sys/socket.h>

#include "guard.h"
#include "hook.h"

HOOK(int, connect, (int fd, const void *address, socklen_t length))
{
    return GUARDED("connect", SYS_connect, fd, address, length);
}
ALIAS(__connect, connect);

HOOK(int, bind, (int fd, const void *address, socklen_t length))
{
    return GUARDED("bind", SYS_bind, fd, address, length);
}

/* libc picks any free port below 1024, so the highest stands for them all. */
HOOK(int, bindresvport, (int fd, struct sockaddr_in *address))
{
    struct sockaddr_in judged = address ? *address : (struct sockaddr_in){.sin_family = AF_INET};
    judged.sin_port = htons(IPPORT_RESERVED - 1);
    if (failed(GUARD_PERMIT("bindresvport", SYS_bind, fd, &judged, sizeof judged)))
        return -1;
    return NEXT(bindresvport)(fd, address);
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
    return with_errno(GUARD_CALL("sendmsg", SYS_sendmsg, fd, message, flags));
}

HOOK(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags))
{
    return GUARDED("sendmmsg", SYS_sendmmsg, fd, messages, count, flags);
}
