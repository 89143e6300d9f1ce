/* Socket calls made on a target's behalf, on the checker's own copy of its socket and address. */
#pragma once

#include "watch/target.h"

notice_handler mediate_socket_call;

/* SOCK_STREAM or the like, or a negative errno. */
int socket_type(int socket);
bool socket_blocks(int socket, int flags);

/* Where a call really goes: the judged address, a pinned socket file, or the checker's resolver. */
struct destination {
    struct socket_address address;
    int pin; /* to be closed after the call, unless negative */
};

/* Judges and settles the address. Returns 0 if the call may go to `destination`. */
int find_destination(struct notice *notice, int socket, const struct socket_address *address,
                     enum address_use use, struct destination *destination);

long connect_for_target(struct notice *notice, int socket, const struct socket_address *address);

/* sendto, sendmsg and sendmmsg. */
long send_for_target(struct notice *notice, int socket);

/* recvfrom and recvmsg, of one datagram without control data. `adjust` may change its source. */
long receive_for_target(struct notice *notice, int socket,
                        void (*adjust)(void *context, struct socket_address *source),
                        void *context);
