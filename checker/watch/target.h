/* The only way into a target's memory and descriptors. Whatever is read is copied once. */
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include "launch/process.h"
#include "watch/notice.h"

/* These return 0, -EFAULT, or -EPERM for a process that may not be read. */
int target_read(const struct notice *notice, void *copy, long address, size_t size);
int target_write(const struct notice *notice, long address, const void *data, size_t size);

/* -ENAMETOOLONG if it does not fit. */
int target_read_string(const struct notice *notice, char *copy, long address, size_t size);

/* Between one buffer here and many there. */
int target_gather(const struct notice *notice, void *copy, size_t size, const struct iovec *parts,
                  size_t count);
int target_scatter(const struct notice *notice, const void *data, size_t size,
                   const struct iovec *parts, size_t count);

/* The copy lasts until target_forget_argv. */
int target_read_argv(struct notice *notice, long address, char ***argv);
void target_forget_argv(struct notice *notice);
void target_release(struct notice *notice);

/* Points notice->call at copies of its paths and argv, and takes in an openat2's structure. */
int target_copy_call(struct notice *notice);

/* The error, if any, that an openat2's own RESOLVE_ flags give. */
int target_check_restrictions(const struct notice *notice);

/* The target's own open file, as a descriptor here; or a negative errno. */
int target_take_descriptor(const struct notice *notice, int fd);

/* "/proc/TID/fd/FD", or its cwd for AT_FDCWD. */
struct proc_path target_descriptor_path(const struct notice *notice, int fd);

struct socket_address {
    struct sockaddr_storage storage;
    socklen_t length;
};

int target_read_address(const struct notice *notice, struct socket_address *copy, long address,
                        int length);

/* The `index`th message of any send, and its address, whose length is 0 if it has none. */
int target_read_message(const struct notice *notice, size_t index, struct msghdr *message,
                        struct socket_address *address);
size_t target_message_count(const struct notice *notice);
