/* The broker's side of the gateway, which docs/network.md describes. */
#pragma once

#include "net/socket.h"

/* `proxy_address` has length 0 without a proxy. */
struct gateway *gateway_new(const struct socket_address *proxy_address, struct arena *arena);

/* For a call that has just been allowed: diverts it if the gateway must see it. 0, or its error. */
int gateway_route(struct notification *notification, struct destination *destination);

/* getpeername, which shows a diverted socket the address that it asked for. */
notification_handler gateway_peer_name;
