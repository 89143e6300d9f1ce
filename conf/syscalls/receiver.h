/* Who would get a connection or a datagram, as the kernel's socket tables say (sock_diag). */
#pragma once

#include <sys/stat.h>

#include "syscalls/socket_call.h"

struct listed_socket {
    uint32_t inode;
    uint64_t cookie; /* unlike the inode, never used twice */
};

/* How a layer knows its run's sockets. */
struct run_sockets {
    bool (*holds)(void *context, const struct listed_socket *socket);
    /* Optional, and more exact than the tables: did the run bind this socket file? */
    bool (*made)(void *context, const struct stat *file);
    void *context;
};

struct receiver_query {
    struct socket_address address;
    int type;   /* SOCK_STREAM or the like */
    ino_t file; /* for a Unix socket that has a path */
};

enum receiver { RECEIVER_NONE, RECEIVER_OWN, RECEIVER_OUTSIDE, RECEIVER_UNKNOWN };

/* RECEIVER_OWN only if the run holds every socket that the kernel could choose. */
enum receiver receiver_find(const struct receiver_query *query, const struct run_sockets *run);

/* The descriptor under which a process holds the socket, or -1. */
int process_socket_descriptor(pid_t pid, uint32_t inode);

/* Visits the entries of a directory that are numbers, until `wanted` is true. That one, or -1. */
int find_numbered_entry(const char *directory, bool (*wanted)(void *context, int dir, int number),
                        void *context);
