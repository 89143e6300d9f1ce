#include "watch/told.h"

#include <errno.h>

#include "calls/tell.h"
#include "watch/cause.h"
#include "watch/ledger.h"
#include "watch/target.h"

static const char *told_string(const struct notice *notice, uint64_t address, char *copy,
                               size_t size)
{
    int error = address ? target_read_string(notice, copy, (long)address, size) : -EFAULT;
    return !error || error == -ENAMETOOLONG ? copy : NULL;
}

static long hear_denial(struct notice *notice)
{
    const struct policy *policy = notice->judgement.policy;
    struct told_denial told;
    char call[32], reason[128], host[HOST_NAME_SIZE], **argv = NULL;
    if (target_read(notice, &told, notice->arguments[2], sizeof told) || told.action < 0 ||
        told.action > ACTION_LISTEN || told.rule >= (int64_t)policy->rule_count)
        return -EINVAL;
    if (told.argv && target_read_argv(notice, (long)told.argv, &argv))
        argv = NULL;
    struct finding finding = {
        .action = (enum action)told.action,
        .requested = told_string(notice, told.requested, notice->paths[0], PATH_MAX),
        .resolved = told_string(notice, told.resolved, notice->paths[1], PATH_MAX),
        .verdict = {told.answer == ANSWER_ASK ? ANSWER_ASK : ANSWER_DENY,
                    told.rule < 0 ? NULL : &policy->rules[told.rule],
                    told_string(notice, told.reason, reason, sizeof reason)},
        .host = told_string(notice, told.host, host, sizeof host),
        .argv = argv,
    };
    notice->name = told_string(notice, told.call, call, sizeof call);
    if (!notice->name || !finding.resolved || (!finding.verdict.rule && !finding.verdict.reason))
        return -EINVAL;
    notice->marked = true;
    ledger_note(notice, &finding, OUTCOME_DENY, NULL);
    return 0;
}

long hear_shim(struct notice *notice)
{
    if (notice->arguments[1] == TELL_DENIAL)
        return hear_denial(notice);
    if (told_string(notice, (uint64_t)notice->arguments[2], notice->paths[0], PATH_MAX))
        cause_expect_hooked(notice->paths[0]);
    return 0;
}
