/* The supervisor's side of the gateway, which docs/gateway.md describes. */
#pragma once

#include "launch/startup.h"
#include "net/socket.h"

/*
 * Before the log is opened. With `http` or `secret` rules this starts the gateway and changes
 * the command's environment; otherwise the first connection that needs it does. NULL after saying
 * why.
 */
struct gateway *gateway_new(const struct supervisor *supervisor, struct startup *startup);

/* Gives what the command has already sent a moment to be judged. */
void gateway_finish(struct gateway *gateway);

/* For a call that has just been allowed: diverts it if the gateway must see it. 0, or its error. */
int gateway_route(struct notification *notification, struct destination *destination);

/* getpeername, which shows a diverted socket the address that it asked for. */
notification_handler gateway_peer_name;
