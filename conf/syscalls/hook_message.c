#include "syscalls/hook_message.h"

#include <errno.h>

static void hook_message(enum hook_message what, const void *pointer)
{
    while (sys_call(SYS_prctl, HOOK_MESSAGE_OPTION, what, pointer) == -EINTR)
        continue;
}

void hook_send_denial(const struct policy *policy, const char *call, const struct finding *finding)
{
    const struct verdict *verdict = &finding->verdict;
    struct denial_message message = {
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
    hook_message(HOOK_DENIAL, &message);
}

void hook_send_judged(const char *real_path)
{
    hook_message(HOOK_JUDGED, real_path);
}
