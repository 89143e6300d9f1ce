#include "enforce/mediate.h"

#include <errno.h>
#include <pthread.h>

#include "enforce/boundary.h"
#include "enforce/exec.h"
#include "enforce/files.h"
#include "enforce/sockets.h"
#include "engine/sys.h"
#include "review/gate.h"
#include "watch/ledger.h"
#include "watch/target.h"
#include "watch/workers.h"

static pthread_mutex_t names = PTHREAD_MUTEX_INITIALIZER;

void names_lock(void)
{
    pthread_mutex_lock(&names);
}

void names_unlock(void)
{
    pthread_mutex_unlock(&names);
}

static bool is_abandoned(void *notice)
{
    return notice_abandonment(notice) != 0;
}

/* What was approved is the file that was there when the question was put. */
static bool is_unchanged(const struct place *place, bool opens)
{
    struct stat now;
    const char *name = place->proc_link[0] ? place->proc_link : place->path;
    sys_stat(AT_FDCWD, name, &now, place->proc_link[0] ? 0 : AT_SYMLINK_NOFOLLOW);
    if (opens && !place->status.st_mode && S_ISREG(now.st_mode))
        return true; /* making that name needed the same approval */
    return same_file(&now, &place->status) &&
           (now.st_mode & S_IFMT) == (place->status.st_mode & S_IFMT);
}

static int check_unchanged(struct notice *notice)
{
    const struct judgement *judgement = &notice->judgement;
    enum call_kind kind = notice->call.row->kind;
    bool has_places = call_is_network(notice->call.row)
                          ? judgement->endpoint.kind == ENDPOINT_SOCKET_PATH
                          : kind != CALL_QUEUE_OPEN && kind != CALL_QUEUE_UNLINK;
    for (size_t i = 0; has_places && i < judgement->count; i++) {
        if (!is_unchanged(&judgement->places[i], kind <= CALL_OPEN_HOW)) {
            ledger_refusal(notice, "a file that was replaced while its question was open",
                           "the answer was about the one before");
            return -EACCES;
        }
    }
    return 0;
}

static int put_questions(struct notice *notice, struct reply replies[2])
{
    const struct judgement *judgement = &notice->judgement;
    workers_hand_over(notice);
    for (size_t i = 0; i < judgement->count; i++) {
        const struct finding *finding = &judgement->findings[i];
        if (finding->verdict.answer != ANSWER_ASK)
            continue;
        replies[i] = gate_ask(&(struct question){notice_process(notice), notice_program(notice),
                                                 notice->name, finding, is_abandoned, notice});
        if (replies[i].allowed)
            continue;
        int interruption = notice_abandonment(notice);
        if (interruption)
            return interruption;
        ledger_note(notice, finding, OUTCOME_DENY, replies[i].by);
        return -EACCES;
    }
    return 0;
}

int settle(struct notice *notice, bool names_locked)
{
    const struct judgement *judgement = &notice->judgement;
    const struct finding *objection = judgement_objection(judgement);
    struct reply replies[2] = {0};
    int error = 0;
    if (objection && objection->verdict.answer == ANSWER_DENY) {
        ledger_note(notice, objection, OUTCOME_DENY, NULL);
        return -EACCES;
    }
    if (objection) {
        if (names_locked)
            names_unlock();
        error = put_questions(notice, replies);
        if (names_locked)
            names_lock();
        error = error ? error : check_unchanged(notice);
    }
    for (size_t i = 0; !error && i < judgement->count; i++)
        if (!ledger_note(notice, &judgement->findings[i], OUTCOME_ALLOW, replies[i].by))
            error = -EACCES;
    return error;
}

static long mediate_open(struct notice *notice)
{
    const struct call *call = &notice->call;
    /* Such a descriptor cannot be handed over, and openat2's flags could change if it went on. */
    if (call->flags & O_PATH)
        return call->row->kind == CALL_OPEN ? REPLY_CONTINUE : -ENOSYS;
    int error = target_check_restrictions(notice), fd = -ELOOP;
    if (error)
        return error;
    for (int lost = 0; fd == -ELOOP && lost < MAX_RACES_LOST; lost++) {
        error = judge_file_call(&notice->judgement, call);
        if (error || (error = boundary_check_open(notice)) || (error = settle(notice, false)))
            return error;
        fd = open_for_target(notice);
        if (judgement_objection(&notice->judgement))
            break;
    }
    return reply_descriptor(notice, fd, call->flags);
}

static long mediate_change(struct notice *notice)
{
    enum call_kind kind = notice->call.row->kind;
    bool changes_names = kind >= CALL_MKDIR && kind <= CALL_UNLINK;
    if (changes_names)
        names_lock();
    long result = judge_file_call(&notice->judgement, &notice->call);
    if (!result && !(result = settle(notice, changes_names)))
        result = change_for_target(notice);
    if (changes_names)
        names_unlock();
    return result;
}

static long mediate_file_call(struct notice *notice)
{
    int error = target_copy_call(notice);
    if (error == -EPERM)
        ledger_refusal(notice, "every call of an unreadable process",
                       "a program that may be run but not read cannot be judged");
    if (error || !notice_is_live(notice))
        return error == -EPERM || !error ? -EACCES : error;
    if (notice->call.row->kind <= CALL_OPEN_HOW)
        return mediate_open(notice);
    if (notice->call.row->kind != CALL_EXEC)
        return mediate_change(notice);
    error = judge_file_call(&notice->judgement, &notice->call);
    return error || (error = settle(notice, false)) ? error : exec_for_target(notice);
}

long mediate(struct notice *notice)
{
    return call_is_network(notice->call.row) ? mediate_socket_call(notice)
                                             : mediate_file_call(notice);
}
