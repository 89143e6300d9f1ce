#include "enforce/boundary.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "enforce/terminals.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "watch/ledger.h"

static pid_t keeper_pid;

void boundary_set_keeper(pid_t keeper)
{
    keeper_pid = keeper;
}

pid_t boundary_keeper(void)
{
    return keeper_pid;
}

static bool is_target(const struct notice *notice, pid_t pid)
{
    return pid == notice->thread || process_of_thread(pid) == notice_process(notice);
}

bool boundary_contains(const struct notice *notice, pid_t pid)
{
    return pid == notice->thread || process_descends_from(pid, keeper_pid);
}

int boundary_check_process(struct notice *notice, pid_t pid)
{
    if (boundary_contains(notice, pid))
        return 0;
    ledger_refusal(notice, "access to a process outside", NULL);
    return -EACCES;
}

/* What anyone on the machine may read, and ps needs. */
static bool is_public(const char *name)
{
    static const char *const names[] = {"",         "/stat", "/statm",  "/status", "/comm",
                                        "/cmdline", "/task", "/cgroup", "/limits", "/oom_score"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static const char *why_outside(const struct notice *notice, const struct finding *finding)
{
    const struct place *place = &notice->judgement.places[0];
    const char *name;
    pid_t owner = proc_path_owner(place->path, &name);
    if (!owner)
        return terminal_is_outside(&place->status) ? "a terminal outside the run" : NULL;
    if (finding->action == ACTION_READ && is_public(name))
        return NULL;
    if (strcmp(name, "/mem") == 0 && !is_target(notice, owner))
        return "another process's memory";
    return boundary_contains(notice, owner) ? NULL : "a process outside the run";
}

void boundary_check_open(struct notice *notice)
{
    struct finding *finding = &notice->judgement.findings[0];
    const char *reason =
        finding->verdict.answer == ANSWER_DENY ? NULL : why_outside(notice, finding);
    if (reason)
        finding->verdict = verdict_because(ANSWER_DENY, reason);
}

bool boundary_is_stray_proc(const struct place *place, int fd)
{
    struct statfs system;
    return major(place->status.st_dev) == 0 && !path_within(place->path, "/proc") &&
           fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}
