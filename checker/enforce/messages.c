/* A message's address is in memory that the target can change, so the checker does the sending. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "enforce/control.h"
#include "enforce/credentials.h"
#include "enforce/pins.h"
#include "enforce/sockets.h"
#include "watch/workers.h"

enum { STREAM_PIECE = 128 * 1024, LARGEST_DATAGRAM = 8 * 1024 * 1024, LARGEST_ANSWER = 64 * 1024 };

/* Data that lies in the target's memory. */
struct payload {
    struct iovec parts[UIO_MAXIOV];
    size_t first, count;
    size_t size;
};

struct sending {
    struct notice *notice;
    int socket;
    bool stream, blocks, waiting;
    struct payload payload;
    struct destination destination;
    struct control control;
};

static int payload_read(struct payload *payload, const struct notice *notice,
                        const struct msghdr *message)
{
    payload->first = payload->size = 0;
    payload->count = message ? message->msg_iovlen : 1;
    payload->parts[0] = (struct iovec){(void *)notice->arguments[1], (size_t)notice->arguments[2]};
    if (payload->count > UIO_MAXIOV)
        return -EMSGSIZE;
    int error = message ? target_read(notice, payload->parts, (long)message->msg_iov,
                                      payload->count * sizeof *payload->parts)
                        : 0;
    for (size_t i = 0; !error && i < payload->count; i++)
        if (payload->parts[i].iov_len > INT_MAX ||
            (payload->size += payload->parts[i].iov_len) > INT_MAX)
            error = -EINVAL;
    return error;
}

static void payload_advance(struct payload *payload, size_t done)
{
    payload->size -= done;
    while (done > 0) {
        struct iovec *part = &payload->parts[payload->first];
        size_t taken = done < part->iov_len ? done : part->iov_len;
        *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
        payload->first += part->iov_len == 0;
        done -= taken;
    }
}

/* Tries without waiting first, since most sends need not, and handing over has a cost. */
static long send_piece(struct sending *sending, struct iovec *piece)
{
    struct socket_address *address = &sending->destination.address;
    struct control *control = &sending->control;
    struct msghdr message = {.msg_name = address->length ? &address->storage : NULL,
                             .msg_namelen = address->length,
                             .msg_iov = piece,
                             .msg_iovlen = 1,
                             .msg_control = control->length ? control->data : NULL,
                             .msg_controllen = control->length};
    int flags = sending->notice->call.flags | MSG_NOSIGNAL;
    long result = notice_is_live(sending->notice) ? credentials_assume(sending->notice) : -ESRCH;
    if (!result)
        result = sys_call(SYS_sendmsg, sending->socket, &message,
                          flags | (sending->waiting ? 0 : MSG_DONTWAIT));
    credentials_restore();
    if (result != -EAGAIN || sending->waiting || !sending->blocks)
        return result;
    sending->waiting = true;
    workers_hand_over(sending->notice);
    return send_piece(sending, piece);
}

static long send_payload(struct sending *sending)
{
    struct payload *payload = &sending->payload;
    size_t capacity =
        sending->stream && payload->size > STREAM_PIECE ? STREAM_PIECE : payload->size;
    if (capacity > LARGEST_DATAGRAM)
        return -EMSGSIZE;
    struct iovec piece = {malloc(capacity + 1), 0};
    long sent = 0, result = piece.iov_base ? 0 : -ENOBUFS;
    for (bool more = !result; more;) {
        piece.iov_len = payload->size < capacity ? payload->size : capacity;
        result = target_gather(sending->notice, piece.iov_base, piece.iov_len,
                               payload->parts + payload->first, payload->count - payload->first);
        if (result || (result = send_piece(sending, &piece)) <= 0)
            break;
        sent += result;
        payload_advance(payload, (size_t)result);
        control_release(&sending->control);
        sending->destination.address.length = 0;
        bool cut_short = (size_t)result < piece.iov_len && (sending->waiting || !sending->blocks);
        more = sending->stream && payload->size > 0 && !cut_short &&
               !(sending->notice->call.flags & MSG_FASTOPEN);
    }
    free(piece.iov_base);
    return sent > 0 ? sent : result;
}

static long send_message(struct sending *sending, size_t index)
{
    struct notice *notice = sending->notice;
    struct msghdr message;
    struct socket_address address;
    bool plain = notice->call.row->kind == CALL_SENDTO;
    long result = target_read_message(notice, index, &message, &address);
    sending->destination = (struct destination){.pin = -1};
    if (!result)
        result = payload_read(&sending->payload, notice, plain ? NULL : &message);
    if (!result && address.length > 0)
        result =
            find_destination(notice, sending->socket, &address, USE_SEND, &sending->destination);
    if (!result && !(result = control_copy(&sending->control, notice, &message)))
        result = send_payload(sending);
    control_release(&sending->control);
    close_pin(&sending->destination.pin);
    return result;
}

static long send_messages(struct sending *sending)
{
    const struct notice *notice = sending->notice;
    long result = 0;
    size_t count = 0;
    for (; count < target_message_count(notice); count++) {
        size_t field = count * sizeof(struct mmsghdr) + offsetof(struct mmsghdr, msg_len);
        if ((result = send_message(sending, count)) < 0)
            break;
        unsigned length = (unsigned)result;
        if ((result = target_write(notice, (long)((size_t)notice->call.values[0] + field), &length,
                                   sizeof length)))
            break;
    }
    return count > 0 ? (long)count : result;
}

long send_for_target(struct notice *notice, int socket)
{
    int flags = notice->call.flags;
    struct sending sending;
    sending.notice = notice;
    sending.socket = socket;
    sending.stream = socket_type(socket) == SOCK_STREAM;
    sending.blocks = socket_blocks(socket, flags);
    sending.waiting = sending.blocks && flags & MSG_FASTOPEN;
    sending.control.passed_count = 0;
    if (flags & MSG_ZEROCOPY) /* the kernel would go on reading the checker's buffer */
        return -ENOBUFS;
    if (sending.waiting)
        workers_hand_over(notice);
    long result = notice->call.row->kind == CALL_SENDMMSG ? send_messages(&sending)
                                                          : send_message(&sending, 0);
    if (result == -EPIPE && sending.stream && !(flags & MSG_NOSIGNAL) && notice_is_live(notice))
        sys_call(SYS_tgkill, notice_process(notice), notice->thread, SIGPIPE);
    return result;
}

static int give_source(const struct notice *notice, const struct socket_address *source,
                       long address, long length_address)
{
    socklen_t room = 0;
    int error = target_read(notice, &room, length_address, sizeof room);
    if (error || !address)
        return error;
    error = target_write(notice, address, &source->storage,
                         room < source->length ? room : source->length);
    return error ? error
                 : target_write(notice, length_address, &source->length, sizeof source->length);
}

static int give_header(const struct notice *notice, struct msghdr *wanted, const struct msghdr *got,
                       const struct socket_address *source)
{
    long header = notice->arguments[1];
    wanted->msg_flags = got->msg_flags;
    wanted->msg_controllen = 0;
    int error = target_write(notice, header, wanted, sizeof *wanted);
    return error ? error
                 : give_source(notice, source, (long)wanted->msg_name,
                               header + (long)offsetof(struct msghdr, msg_namelen));
}

long receive_for_target(struct notice *notice, int socket,
                        void (*adjust)(void *context, struct socket_address *source), void *context)
{
    bool plain = notice->request.data.nr == SYS_recvfrom;
    int flags = (int)notice->arguments[plain ? 3 : 2];
    char data[LARGEST_ANSWER];
    struct payload payload;
    struct msghdr wanted = {0};
    struct socket_address source = {.length = sizeof source.storage};
    int error = plain ? 0 : target_read(notice, &wanted, notice->arguments[1], sizeof wanted);
    if (error || (error = payload_read(&payload, notice, plain ? NULL : &wanted)))
        return error;
    struct iovec buffer = {data, payload.size < sizeof data ? payload.size : sizeof data};
    struct msghdr got = {.msg_name = &source.storage,
                         .msg_namelen = source.length,
                         .msg_iov = &buffer,
                         .msg_iovlen = 1};
    memset(data, 0, buffer.iov_len); /* MSG_TRUNC reports more than it fills */
    if (socket_blocks(socket, flags))
        workers_hand_over(notice);
    long length = sys_call(SYS_recvmsg, socket, &got, flags);
    if (length < 0)
        return length;
    source.length = got.msg_namelen;
    adjust(context, &source);
    error = target_scatter(notice, data,
                           (size_t)length < buffer.iov_len ? (size_t)length : buffer.iov_len,
                           payload.parts, payload.count);
    if (!error)
        error = plain ? give_source(notice, &source, notice->arguments[4], notice->arguments[5])
                      : give_header(notice, &wanted, &got, &source);
    return error ? error : length;
}
