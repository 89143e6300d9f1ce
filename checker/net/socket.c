#include "net/socket.h"

#include <errno.h>

#include "base/sys.h"
#include "net/own_sockets.h"
#include "net/resolver.h"
#include "notify/credentials.h"
#include "notify/workers.h"

bool socket_blocks(int socket, int flags)
{
    return !(flags & MSG_DONTWAIT) && !(fcntl(socket, F_GETFL) & O_NONBLOCK);
}

int find_destination(struct notification *notification, int socket,
                     const struct socket_address *address, destination_filter *filter,
                     struct destination *destination)
{
    *destination = (struct destination){*address, socket, -1};
    notification->judgement.endpoint.own = false;
    if (socket_type(socket) == SOCK_DGRAM && resolver_serves(address))
        return resolver_divert(notification, socket, &destination->address);
    return filter(notification, destination);
}

long connect_for_target(struct notification *notification, int socket,
                        const struct socket_address *address, destination_filter *filter)
{
    struct destination destination;
    long result = find_destination(notification, socket, address, filter, &destination);
    if (!result && socket_type(socket) != SOCK_DGRAM && socket_blocks(socket, 0))
        workers_hand_over(notification);
    if (!result && notification->judgement.endpoint.own && destination.pin < 0)
        result = connect_to_own(notification, socket, &destination.address);
    else if (!result)
        result = CALL_AS_TARGET(notification, SYS_connect, socket, &destination.address.storage,
                                destination.address.length);
    close_if_open(&destination.pin);
    return result;
}
