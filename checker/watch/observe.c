#include "watch/observe.h"

#include <errno.h>
#include <linux/openat2.h>

#include "enforce/sockets.h"
#include "engine/pin.h"
#include "engine/sys.h"
#include "watch/cause.h"
#include "watch/dispatch.h"
#include "watch/ledger.h"
#include "watch/resolver.h"
#include "watch/target.h"
#include "watch/traps.h"

static void note_findings(struct notice *notice)
{
    for (size_t i = 0; i < notice->judgement.count; i++) {
        const struct finding *finding = &notice->judgement.findings[i];
        bool allowed = finding->verdict.answer == ANSWER_ALLOW;
        ledger_note(notice, finding, allowed ? OUTCOME_ALLOW : OUTCOME_BREACH, NULL);
    }
}

/* With symlinks off, the name as written is the only file that the kernel can open. */
static bool is_plainly_allowed_read(struct notice *notice)
{
    const struct call *call = &notice->call;
    struct place *place = &notice->judgement.places[0];
    return notice->marked && !ledger_logs_reads() && !open_writes(call->flags) &&
           !(call->flags & O_CREAT) &&
           (call->resolve & (RESOLVE_NO_SYMLINKS | RESOLVE_IN_ROOT)) == RESOLVE_NO_SYMLINKS &&
           resolve_guess(place, &notice->viewpoint, call->dir[0], call->path[0]) &&
           decide_path(notice->judgement.policy, ACTION_READ, place->path).answer == ANSWER_ALLOW;
}

static void note_exec(struct notice *notice)
{
    const struct finding *finding = &notice->judgement.findings[0];
    const char *cause = program_escape_cause(notice->judgement.program);
    if (cause && notice->judgement.program != PROGRAM_SETUID)
        ledger_out_of_reach(notice, finding->interpreter ? finding->interpreter : finding->resolved,
                            cause);
    cause_forget(notice->thread);
}

static int observe_file_call(struct notice *notice)
{
    int error = target_copy_call(notice);
    if (error || is_plainly_allowed_read(notice))
        return error;
    error = judge_file_call(&notice->judgement, &notice->call);
    if (error == -ENAMETOOLONG && !notice->marked)
        ledger_blind_spot(notice, "a path that is too long to judge");
    if (error || (judgement_objection(&notice->judgement) && target_check_restrictions(notice)))
        return 0;
    note_findings(notice);
    if (notice->call.row->kind == CALL_EXEC)
        note_exec(notice);
    return 0;
}

static void observe_address(struct notice *notice, const struct socket_address *address,
                            enum address_use use)
{
    if (judge_address(&notice->judgement, &address->storage, address->length, use))
        return;
    if (judgement_objection(&notice->judgement) && is_name_service(&notice->judgement))
        ledger_blind_spot(notice, "a name service daemon");
    else
        note_findings(notice);
}

/* The one thing that check does for a target. It learns so which addresses a name stands for. */
static bool diverted_to_resolver(struct notice *notice, const struct socket_address *address)
{
    if (!in_circumstance(SERVING_DNS) || notice->foreign || !resolver_serves(address))
        return false;
    int socket = target_take_descriptor(notice, notice->call.dir[0]);
    bool diverted = socket >= 0 && socket_type(socket) == SOCK_DGRAM;
    if (diverted)
        notice_reply(notice, notice->call.row->kind == CALL_CONNECT
                                 ? connect_for_target(notice, socket, address)
                                 : send_for_target(notice, socket));
    if (socket >= 0)
        sys_close(socket);
    return diverted;
}

static long observe_connect_or_bind(struct notice *notice)
{
    const struct call *call = &notice->call;
    struct socket_address address;
    int error = target_read_address(notice, &address, call->values[0], (int)call->values[1]);
    if (error)
        return error;
    if (call->row->kind == CALL_CONNECT && diverted_to_resolver(notice, &address))
        return REPLY_SENT;
    observe_address(notice, &address, call->row->kind == CALL_BIND ? USE_BIND : USE_CONNECT);
    return 0;
}

static long observe_sends(struct notice *notice)
{
    struct msghdr message;
    struct socket_address address;
    for (size_t i = 0; i < target_message_count(notice); i++) {
        int error = target_read_message(notice, i, &message, &address);
        if (error)
            return error;
        if (i == 0 && diverted_to_resolver(notice, &address))
            return REPLY_SENT;
        if (address.length > 0)
            observe_address(notice, &address, USE_SEND);
    }
    return 0;
}

static long observe_listen(struct notice *notice)
{
    int socket = target_take_descriptor(notice, notice->call.dir[0]);
    if (socket < 0 && socket != -EBADF && !notice->marked)
        ledger_blind_spot(notice, "a socket that it listens on");
    if (socket < 0)
        return 0;
    if (judge_listen(&notice->judgement, socket) == 0)
        note_findings(notice);
    sys_close(socket);
    return 0;
}

static long observe_by_kind(struct notice *notice)
{
    switch (notice->call.row->kind) {
    case CALL_CONNECT:
    case CALL_BIND:
        return observe_connect_or_bind(notice);
    case CALL_LISTEN:
        return observe_listen(notice);
    default:
        return call_is_network(notice->call.row) ? observe_sends(notice)
                                                 : observe_file_call(notice);
    }
}

static bool is_unreadable(const struct notice *notice)
{
    char byte;
    return target_read(notice, &byte, 0, 1) == -EPERM;
}

long observe(struct notice *notice)
{
    long outcome =
        notice->call.on_descriptor && is_unreadable(notice) ? -EPERM : observe_by_kind(notice);
    if (outcome == -EPERM)
        ledger_blind_spot(notice, "an unreadable process");
    return outcome == REPLY_SENT ? REPLY_SENT : REPLY_CONTINUE;
}
