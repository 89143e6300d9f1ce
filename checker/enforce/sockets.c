#include "enforce/sockets.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "enforce/credentials.h"
#include "enforce/mediate.h"
#include "enforce/pins.h"
#include "watch/dispatch.h"
#include "watch/ledger.h"
#include "watch/resolver.h"
#include "watch/traps.h"
#include "watch/workers.h"

int socket_type(int socket)
{
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) < 0 ? -errno : type;
}

bool socket_blocks(int socket, int flags)
{
    return !(flags & MSG_DONTWAIT) && !(fcntl(socket, F_GETFL) & O_NONBLOCK);
}

static int address_through_pin(struct socket_address *address, int pin, const char *name)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    size_t length = (size_t)snprintf(local.sun_path, sizeof local.sun_path, "%s%s%s",
                                     own_descriptor_path(pin).text, *name ? "/" : "", name);
    memcpy(&address->storage, &local, sizeof local);
    address->length = sizeof local;
    return length < sizeof local.sun_path ? 0 : -ENAMETOOLONG;
}

/* 0.0.0.0 was judged as loopback, but the kernel would take it for the packet's source address. */
static void address_as_judged(struct socket_address *address, const struct endpoint *judged)
{
    struct in6_addr *v6 = &((struct sockaddr_in6 *)&address->storage)->sin6_addr;
    struct in_addr *v4 = &((struct sockaddr_in *)&address->storage)->sin_addr;
    if (judged->family == AF_INET6)
        memcpy(v6, judged->ip.bytes, sizeof *v6);
    else
        memcpy(v4, judged->ip.bytes + sizeof *v6 - sizeof *v4, sizeof *v4);
}

int find_destination(struct notice *notice, int socket, const struct socket_address *address,
                     enum address_use use, struct destination *destination)
{
    struct judgement *judgement = &notice->judgement;
    *destination = (struct destination){*address, -1};
    if (socket_type(socket) == SOCK_DGRAM && resolver_serves(address))
        return resolver_divert(notice, socket, &destination->address);
    int error = judge_address(judgement, &address->storage, address->length, use);
    /* libc tries these by itself, and then does without. They would look up any name. */
    if (!error && judgement_objection(judgement) && is_name_service(judgement))
        return -EACCES;
    if (error || (error = settle(notice, false)))
        return error;
    if (judgement->endpoint.kind == ENDPOINT_IP)
        address_as_judged(&destination->address, &judgement->endpoint);
    if (judgement->endpoint.kind != ENDPOINT_SOCKET_PATH)
        return 0;
    if ((destination->pin = pin_object(notice, 0)) < 0)
        return destination->pin;
    return address_through_pin(&destination->address, destination->pin, "");
}

static long call_as_target(const struct notice *notice, long number, int socket,
                           const struct socket_address *address)
{
    long result = credentials_assume(notice);
    if (!result)
        result = sys_call(number, socket, &address->storage, address->length);
    credentials_restore();
    return result;
}

long connect_for_target(struct notice *notice, int socket, const struct socket_address *address)
{
    struct destination destination;
    long result = find_destination(notice, socket, address, USE_CONNECT, &destination);
    if (!result && socket_type(socket) != SOCK_DGRAM && socket_blocks(socket, 0))
        workers_hand_over(notice);
    if (!result)
        result = call_as_target(notice, SYS_connect, socket, &destination.address);
    close_pin(&destination.pin);
    return result;
}

static int refuse_proc_links(void *context, const char *path, pid_t proc_link_owner)
{
    (void)context;
    return proc_link_owner || starts_with(path, "/proc/") ? -ELOOP : 0;
}

/* True if, from this directory, the name leads the checker to where it led the target. */
static bool name_means_the_same(struct notice *notice, int directory)
{
    struct judgement *judgement = &notice->judgement;
    struct place place;
    return resolve(&place, &(struct viewpoint){.meet_link = refuse_proc_links}, directory,
                   judgement->endpoint.name, RESOLVE_ENTRY, &judgement->space) == 0 &&
           strcmp(place.path, judgement->places[0].path) == 0;
}

/*
 * Programs read a socket's name back, so it is bound as written wherever that is safe. With the
 * names locked, nothing inside can change where it leads.
 */
static long bind_to_path(struct notice *notice, int socket, struct socket_address address)
{
    char name[NAME_MAX + 2];
    SCOPED int own_directory = sys_open(AT_FDCWD, ".", O_PATH, 0);
    SCOPED int directory =
        sys_open(AT_FDCWD, target_descriptor_path(notice, AT_FDCWD).text, O_PATH, 0);
    SCOPED int parent = pin_parent(&notice->judgement.places[0], name);
    bool relative = notice->judgement.endpoint.name[0] != '/';
    long result = parent < 0 ? parent : 0;
    umask_assume(notice);
    if (!result && (!name_means_the_same(notice, directory) || (relative && fchdir(directory) < 0)))
        result = address_through_pin(&address, parent, name);
    if (!result)
        result = call_as_target(notice, SYS_bind, socket, &address);
    if (relative)
        sys_call(SYS_fchdir, own_directory);
    umask_restore();
    return result;
}

static long bind_for_target(struct notice *notice, int socket, const struct socket_address *address)
{
    names_lock();
    long result = judge_address(&notice->judgement, &address->storage, address->length, USE_BIND);
    if (!result && !(result = settle(notice, true)))
        result = notice->judgement.endpoint.kind == ENDPOINT_SOCKET_PATH
                     ? bind_to_path(notice, socket, *address)
                     : call_as_target(notice, SYS_bind, socket, address);
    names_unlock();
    return result;
}

static struct socket_address bound_address(int socket)
{
    struct socket_address address = {.length = sizeof address.storage};
    getsockname(socket, (struct sockaddr *)&address.storage, &address.length);
    return address;
}

/*
 * A port that the kernel picked is given up when a connect is undone, and listen then picks
 * another. So if the socket ends up anywhere but where it was judged to be, that is judged as well.
 */
static long listen_for_target(struct notice *notice, int socket)
{
    struct socket_address before = bound_address(socket);
    long result = judge_listen(&notice->judgement, socket);
    if (result || (result = settle(notice, false)) || (result = credentials_assume(notice)))
        return result;
    result = sys_call(SYS_listen, socket, notice->call.values[0]);
    credentials_restore();
    struct socket_address after = bound_address(socket);
    if (result || memcmp(&before.storage, &after.storage, sizeof after.storage) == 0)
        return result;
    if (!(result = judge_listen(&notice->judgement, socket)) &&
        (judgement_objection(&notice->judgement) || !notice->judgement.count))
        result = settle(notice, false);
    if (result)
        shutdown(socket, SHUT_RDWR);
    return result;
}

/* Without the socket, only streams exist, and a send on one cannot name a new destination. */
static long answer_without_socket(struct notice *notice)
{
    const struct call *call = &notice->call;
    struct socket_address address;
    if (call->row->kind >= CALL_SENDTO)
        return call->flags & MSG_FASTOPEN ? -EOPNOTSUPP : REPLY_CONTINUE;
    if (call->row->kind == CALL_LISTEN)
        return -EACCES;
    int error = target_read_address(notice, &address, call->values[0], (int)call->values[1]);
    if (error || (error = judge_address(&notice->judgement, &address.storage, address.length,
                                        call->row->kind == CALL_BIND ? USE_BIND : USE_CONNECT)))
        return error;
    if (judgement_objection(&notice->judgement) && (error = settle(notice, false)))
        return error;
    ledger_refusal(notice, "an allowed address", "pidfd_getfd is refused; see `agentguard doctor`");
    return -EACCES;
}

long mediate_socket_call(struct notice *notice)
{
    const struct call *call = &notice->call;
    struct socket_address address;
    if (in_circumstance(NO_SOCKET_ACCESS))
        return answer_without_socket(notice);
    SCOPED int socket = target_take_descriptor(notice, call->dir[0]);
    int error = socket < 0 ? socket : socket_type(socket);
    if (error < 0)
        return error;
    if (call->row->kind == CALL_LISTEN)
        return listen_for_target(notice, socket);
    if (call->row->kind >= CALL_SENDTO)
        return send_for_target(notice, socket);
    if ((error = target_read_address(notice, &address, call->values[0], (int)call->values[1])))
        return error;
    return (call->row->kind == CALL_BIND ? bind_for_target : connect_for_target)(notice, socket,
                                                                                 &address);
}
