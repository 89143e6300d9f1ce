#include "broker/authorize.h"

#include <errno.h>

#include "approval/gate.h"
#include "base/sys.h"
#include "notify/account.h"
#include "notify/workers.h"

static bool is_abandoned(void *notification)
{
    return notification_abandonment(notification) != 0;
}

/* What was approved is the file that was there when the question was put. */
static bool is_unchanged(const struct resolved_path *resolved, bool opens)
{
    struct stat now;
    const char *name = resolved->proc_link[0] ? resolved->proc_link : resolved->path;
    sys_stat(AT_FDCWD, name, &now, resolved->proc_link[0] ? 0 : AT_SYMLINK_NOFOLLOW);
    if (opens && !resolved->status.st_mode && S_ISREG(now.st_mode))
        return true; /* making that name needed the same approval */
    return same_file(&now, &resolved->status) &&
           (now.st_mode & S_IFMT) == (resolved->status.st_mode & S_IFMT);
}

static int check_unchanged(struct notification *notification)
{
    const struct judgement *judgement = &notification->judgement;
    const struct call *call = &notification->call;
    bool has_paths = call_has(call, CALL_ON_SOCKET)
                         ? judgement->endpoint.kind == ENDPOINT_SOCKET_PATH
                         : !call_has(call, CALL_ON_QUEUE);
    for (size_t i = 0; has_paths && i < judgement->count; i++) {
        if (!is_unchanged(&judgement->paths[i], call_has(call, CALL_OPENS))) {
            account_refusal(notification, "a file that was replaced while its question was open",
                            "the answer was about the one before");
            return -EACCES;
        }
    }
    return 0;
}

static int put_questions(struct notification *notification, struct reply replies[2])
{
    const struct judgement *judgement = &notification->judgement;
    workers_hand_over(notification);
    for (size_t i = 0; i < judgement->count; i++) {
        const struct finding *finding = &judgement->findings[i];
        if (finding->verdict.answer != ANSWER_ASK)
            continue;
        replies[i] =
            gate_ask(notification->supervisor->gate,
                     &(struct question){notification_process(notification),
                                        notification_program(notification), notification->name,
                                        finding, is_abandoned, notification});
        if (replies[i].allowed)
            continue;
        int interruption = notification_abandonment(notification);
        if (interruption)
            return interruption;
        account_finding(notification, finding, OUTCOME_DENY, replies[i].by);
        return -EACCES;
    }
    return 0;
}

int authorize(struct notification *notification)
{
    const struct judgement *judgement = &notification->judgement;
    const struct finding *objection = judgement_objection(judgement);
    struct reply replies[2] = {0};
    int error = 0;
    if (objection && objection->verdict.answer == ANSWER_DENY) {
        account_finding(notification, objection, OUTCOME_DENY, NULL);
        return -EACCES;
    }
    if (objection) {
        error = put_questions(notification, replies);
        error = error ? error : check_unchanged(notification);
    }
    for (size_t i = 0; !error && i < judgement->count; i++)
        if (!account_finding(notification, &judgement->findings[i], OUTCOME_ALLOW, replies[i].by))
            error = -EACCES;
    return error;
}
