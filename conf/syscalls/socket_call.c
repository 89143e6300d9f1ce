#include "syscalls/socket_call.h"

#include <errno.h>
#include <sys/uio.h>

/* A 32-bit mmsghdr. */
struct narrow_message {
    uint32_t name, name_length, rest[6];
};

size_t socket_call_count(const struct call *call)
{
    if (call->row->kind != CALL_SENDMMSG)
        return 1;
    return call->message_count < UIO_MAXIOV ? call->message_count : UIO_MAXIOV;
}

enum address_use socket_call_use(const struct call *call)
{
    if (call_has(call, CALL_SENDS))
        return USE_SEND;
    return call->row->kind == CALL_BIND ? USE_BIND : USE_CONNECT;
}

static int read_address(const struct caller_memory *memory, const void *address, int length,
                        struct socket_address *copy)
{
    if ((unsigned)length > sizeof copy->storage)
        return -EINVAL;
    copy->length = (socklen_t)length;
    return memory->read(memory->context, &copy->storage, address, copy->length);
}

static int read_header(const struct call *call, size_t index, const struct caller_memory *memory,
                       struct msghdr *header)
{
    struct narrow_message narrow = {0};
    size_t stride = memory->narrow ? sizeof narrow : sizeof(struct mmsghdr);
    const void *address = (const void *)((uintptr_t)call->messages + index * stride);
    if (!memory->narrow)
        return memory->read(memory->context, header, address, sizeof *header);
    int error =
        memory->read(memory->context, &narrow, address, offsetof(struct narrow_message, rest));
    *header = (struct msghdr){.msg_name = (void *)(uintptr_t)narrow.name,
                              .msg_namelen = narrow.name_length};
    return error;
}

int socket_call_read(const struct call *call, size_t index, const struct caller_memory *memory,
                     struct socket_message *message)
{
    *message = (struct socket_message){0};
    if (call->row->kind == CALL_SENDTO && !call->address)
        return 0;
    if (call_argument(call->row, ARG_ADDRESS) >= 0)
        return read_address(memory, call->address, call->address_length, &message->address);
    int error = read_header(call, index, memory, &message->header);
    if (error || !message->header.msg_name)
        return error;
    /* In a header, the kernel cuts an address that is too long. */
    int length = (int)message->header.msg_namelen, most = sizeof message->address.storage;
    return read_address(memory, message->header.msg_name, length < most ? length : most,
                        &message->address);
}

bool socket_message_names_address(const struct call *call, const struct socket_message *message)
{
    return !call_has(call, CALL_SENDS) || message->address.length > 0;
}
