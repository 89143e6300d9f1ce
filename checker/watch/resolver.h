/*
 * The checker answers name lookups. A datagram for one of the system's name servers goes to a
 * socket of the checker's instead, and the answer is made to look as if it came from that server.
 */
#pragma once

#include "watch/target.h"

/* True for port 53 of a name server in /etc/resolv.conf. */
bool resolver_serves(const struct socket_address *address);

/* Rewrites the address to the checker's own, and notes who is asking. 0 or a negative errno. */
int resolver_divert(struct notice *notice, int socket, struct socket_address *address);

/* recvfrom and recvmsg. */
notice_handler resolver_receive;

/* True if the judged address is a socket of nscd, systemd or sssd that libc tries by itself. */
bool is_name_service(const struct judgement *judgement);
