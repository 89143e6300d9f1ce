#include "calls/tell.h"

#include <errno.h>

static void tell(enum tell what, const void *pointer)
{
    while (sys_call(SYS_prctl, TELL_OPTION, what, pointer) == -EINTR)
        continue;
}

void tell_denial(const struct policy *policy, const char *call, const struct finding *finding)
{
    const struct verdict *verdict = &finding->verdict;
    struct told_denial told = {
        .call = (uintptr_t)call,
        .requested = (uintptr_t)finding->requested,
        .resolved = (uintptr_t)finding->resolved,
        .host = (uintptr_t)finding->host,
        .reason = (uintptr_t)verdict->reason,
        .argv = (uintptr_t)finding->argv,
        .action = (int32_t)finding->action,
        .answer = (int32_t)verdict->answer,
        .rule = verdict->rule ? (int32_t)(verdict->rule - policy->rules) : -1,
    };
    tell(TELL_DENIAL, &told);
}

void tell_hooked(const char *real_path)
{
    tell(TELL_HOOKED, real_path);
}
