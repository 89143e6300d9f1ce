/* The one socket decoder: where connect, bind and each kind of send keep their addresses. */
#pragma once

#include "policy/address.h"
#include "syscalls/call.h"

/* The memory of whoever made the call. */
struct caller_memory {
    /* Returns 0 or a negative errno. */
    int (*read)(const void *context, void *copy, const void *address, size_t size);
    const void *context;
    bool narrow; /* its pointers have 32 bits; of a header, only the address is then decoded */
};

struct socket_address {
    struct sockaddr_storage storage;
    socklen_t length;
};

/* A copy of one address, and for sendmsg and sendmmsg of the header that it came with. */
struct socket_message {
    struct socket_address address; /* empty for a send that names none */
    struct msghdr header;
};

/* One, except for sendmmsg. */
size_t socket_call_count(const struct call *call);
enum address_use socket_call_use(const struct call *call);

/* Not for listen, which has no address. Returns 0, or the kernel's error. */
int socket_call_read(const struct call *call, size_t index, const struct caller_memory *memory,
                     struct socket_message *message);

/* False for a send to the socket's peer, which was judged when it was connected. */
bool socket_message_names_address(const struct call *call, const struct socket_message *message);
