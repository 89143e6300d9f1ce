/* Socket calls made on the supervisor's own copy of a target's socket and address. */
#pragma once

#include "notify/target.h"
#include "syscalls/judge_self.h"

bool socket_blocks(int socket, int flags);

/* Where a call really goes: the judged address, a pinned socket file, or the resolver. */
struct destination {
    struct socket_address address;
    int socket; /* that makes the call */
    int pin;    /* to be closed after the call, unless negative */
};

/*
 * A layer's say in it. `destination` starts as the address that the target gave, and may be
 * changed. Returns 0 if the call may go there, or its error. Name servers are not asked about.
 */
typedef int destination_filter(struct notification *notification, struct destination *destination);

/* Sends a datagram for a name server to the resolver, and anything else through `filter`. */
int find_destination(struct notification *notification, int socket,
                     const struct socket_address *address, destination_filter *filter,
                     struct destination *destination);

long connect_for_target(struct notification *notification, int socket,
                        const struct socket_address *address, destination_filter *filter);

/* sendto, sendmsg and sendmmsg. */
long send_for_target(struct notification *notification, int socket, destination_filter *filter);

/* recvfrom and recvmsg, of one datagram without control data. `adjust` may change its source. */
long receive_for_target(struct notification *notification, int socket,
                        void (*adjust)(void *context, struct socket_address *source),
                        void *context);
