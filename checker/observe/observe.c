#include "observe/observe.h"

#include <errno.h>
#include <linux/openat2.h>

#include "base/sys.h"
#include "net/own_sockets.h"
#include "net/resolver.h"
#include "net/sender.h"
#include "net/socket.h"
#include "notify/cause.h"
#include "notify/target.h"
#include "observe/foreign.h"
#include "observe/hook_messages.h"
#include "observe/observer.h"
#include "observe/sockets.h"
#include "path/pin.h"
#include "syscalls/judge_unenforced.h"

/* With symlinks off, the name as written is the only file that the kernel can open. */
static bool is_plainly_allowed_read(struct notification *notification)
{
    const struct call *call = &notification->call;
    struct resolved_path *resolved = &notification->judged.paths[0];
    return notification->marked && !notification->run->launch->log_all &&
           !notification->run->observer->config->trace && !open_writes(call->flags) &&
           !(call->flags & O_CREAT) &&
           (call->resolve & (RESOLVE_NO_SYMLINKS | RESOLVE_IN_ROOT)) == RESOLVE_NO_SYMLINKS &&
           resolve_guess(resolved, &notification->caller, call->dir[0], call->path[0]) &&
           decide_path(notification->judged.policy, ACTION_READ, resolved->path).kind ==
               VERDICT_ALLOW;
}

static void note_exec(struct notification *notification)
{
    const struct request *request = &notification->judged.requests[0];
    const char *cause = program_escape_cause(notification->judged.program);
    if (cause && notification->judged.program != PROGRAM_SETUID)
        note_out_of_reach(notification,
                          request->interpreter ? request->interpreter : request->resolved, cause);
    coverage_note_exec(notification->run->observer->coverage);
    cause_forget(notification->run->causes, notification->thread);
}

static int observe_file_call(struct notification *notification)
{
    int error = target_copy_call(notification);
    if (error)
        return error;
    if (is_plainly_allowed_read(notification)) {
        note_plain_read(notification);
        return 0;
    }
    error = judge_unenforced_call(&notification->judged, &notification->call);
    if (!error && strictest_request(&notification->judged))
        error = target_check_restrictions(notification);
    if (error == -ENAMETOOLONG && !notification->marked)
        note_blind_spot(notification, "a path that is too long to judge", false);
    else if (error && error != -EXDEV) /* the policy's own way to refuse a move */
        note_failure(notification, -error);
    if (error)
        return 0;
    note_requests(notification);
    if (notification->call.row->kind == CALL_EXEC)
        note_exec(notification);
    return 0;
}

static void observe_address(struct notification *notification, const struct socket_address *address)
{
    if (judge_observed_address(notification, address))
        return;
    if (strictest_request(&notification->judged) && is_name_service(&notification->judged))
        note_blind_spot(notification, "a name service daemon", true);
    else
        note_requests(notification);
}

/* For the messages that share a sendmmsg with a name lookup. */
static int observe_destination(struct notification *notification, struct destination *destination)
{
    observe_address(notification, &destination->address);
    return 0;
}

/* The one thing that check does for a target. It learns so which addresses a name stands for. */
static bool diverted_to_resolver(struct notification *notification,
                                 const struct socket_address *address)
{
    if (!in_mode(notification->run, SERVING_DNS) || notification->foreign ||
        notification->call.row->kind == CALL_BIND || !resolver_serves(address))
        return false;
    SCOPED int socket = target_take_descriptor(notification, notification->call.dir[0]);
    if (socket_type(socket) < 0)
        return false;
    notification_reply(
        notification, call_has(&notification->call, CALL_SENDS)
                          ? send_for_target(notification, socket, observe_destination)
                          : connect_for_target(notification, socket, address, observe_destination));
    return true;
}

static long observe_addresses(struct notification *notification)
{
    struct socket_message message;
    for (size_t i = 0; i < socket_call_count(&notification->call); i++) {
        int error = target_read_message(notification, i, &message);
        if (error)
            return error;
        if (i == 0 && diverted_to_resolver(notification, &message.address))
            return REPLY_SENT;
        if (socket_message_names_address(&notification->call, &message))
            observe_address(notification, &message.address);
    }
    return 0;
}

static long observe_listen(struct notification *notification)
{
    int socket = target_take_descriptor(notification, notification->call.dir[0]);
    if (socket < 0 && socket != -EBADF && !notification->marked)
        note_blind_spot(notification, "a socket that it listens on", false);
    if (socket < 0)
        return 0;
    if (judge_target_listen(notification, socket) == 0)
        note_requests(notification);
    sys_close(socket);
    return 0;
}

static bool is_unreadable(const struct notification *notification)
{
    char byte;
    return target_read(notification, &byte, 0, 1) == -EPERM;
}

static long observe_by_kind(struct notification *notification)
{
    if (notification->call.on_descriptor && is_unreadable(notification))
        return -EPERM;
    if (!call_has(&notification->call, CALL_ON_SOCKET))
        return observe_file_call(notification);
    return notification->call.row->kind == CALL_LISTEN ? observe_listen(notification)
                                                       : observe_addresses(notification);
}

static long observe_governed(struct notification *notification, const struct call_row *row)
{
    notification_decode(notification, row);
    long reply = observe_by_kind(notification);
    if (reply == -EPERM)
        note_blind_spot(notification, "an unreadable process", false);
    return reply == REPLY_SENT ? REPLY_SENT : reply_continue(notification, CONTINUE_OBSERVING);
}

long observe_notification(struct notification *notification)
{
    static notification_handler *const handlers[TRAP_HANDLERS] = {
        [ON_HOOK_MESSAGE] = receive_hook_message,
        [ON_RECEIVE] = resolver_receive,
        [ON_HELD_SOCKET] = make_observed_socket,
    };
    bool foreign = notification->foreign;
    long number = foreign ? foreign_call_as_native(notification) : notification->raw.data.nr;
    const struct call_row *row = call_row_for(number);
    if (row)
        return observe_governed(notification, row);
    const struct trap *trap =
        trap_for(&all_traps, number, notification->arguments, notification->run->modes);
    notification->name = trap ? trap->name : "unknown";
    if (trap && trap->handler && !foreign)
        return handlers[trap->handler](notification);
    if (trap && trap->refusal)
        note_blind_spot(notification, trap->refusal->name, false);
    else if (!trap && (number >= FIRST_UNKNOWN_CALL || !foreign))
        note_blind_spot(notification, unknown_call.name, false);
    return reply_continue(notification, CONTINUE_OBSERVING);
}
