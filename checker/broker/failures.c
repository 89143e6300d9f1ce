#include "broker/failures.h"

#include <errno.h>

#include "base/sys.h"
#include "notify/account.h"

/* False for a program without one. */
static bool find_loader(struct resolved_path *loader, const char *program,
                        struct resolve_space *space)
{
    char name[PATH_MAX];
    struct stat status;
    if (stat(program, &status) < 0)
        return false;
    enum program_kind kind = program_inspect(AT_FDCWD, program, &status, name);
    return kind != PROGRAM_UNKNOWN && name[0] == '/' &&
           resolve(loader, &(struct caller){0}, AT_FDCWD, name, RESOLVE_FOLLOW, space) == 0 &&
           loader->status.st_mode;
}

void account_for_failed_exec(struct notification *notification)
{
    const struct plan *plan = notification->supervisor->plan;
    struct judgement *judgement = &notification->judgement;
    const struct finding *judged = &judgement->findings[0];
    const char *program = judged->interpreter ? judged->interpreter : judged->resolved;
    struct resolved_path loader, own_loader;
    if (judgement->paths[0].pathless)
        return;
    if (!plan_grants(plan, judged->resolved, true) || !plan_grants(plan, program, true)) {
        account_refusal(notification, "a program that could not run at launch",
                        "Landlock's rules were fixed then; start the run again");
        return;
    }
    if (!find_loader(&loader, program, &judgement->space) || plan_grants(plan, loader.path, true) ||
        (find_loader(&own_loader, "/proc/self/exe", &judgement->space) &&
         same_file(&loader.status, &own_loader.status)))
        return;
    struct finding finding = {
        .action = ACTION_EXEC,
        .requested = judged->requested,
        .resolved = loader.path,
        .verdict = verdict_because(ANSWER_DENY, "the program's loader, which no rule lets run")};
    account_finding(notification, &finding, OUTCOME_DENY, NULL);
}

void account_for_failed_change(struct notification *notification, long result)
{
    const struct call *call = &notification->call;
    if (result == -EPERM && call->row->kind == CALL_MKNOD &&
        (S_ISCHR(call->mode) || S_ISBLK(call->mode)))
        account_refusal(notification, "a new device file (mknod)",
                        "it would be a way to any device; use the one in /dev");
}
