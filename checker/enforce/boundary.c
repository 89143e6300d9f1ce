#include "enforce/boundary.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "enforce/terminals.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "watch/dispatch.h"
#include "watch/ledger.h"
#include "watch/traps.h"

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

static int check_proc_file(struct notice *notice, pid_t owner, const char *name)
{
    if (notice->judgement.findings[0].action == ACTION_READ && is_public(name))
        return 0;
    if (strcmp(name, "/mem") != 0 || is_target(notice, owner))
        return boundary_check_process(notice, owner);
    ledger_refusal(notice, "another process's memory", NULL);
    return -EACCES;
}

int boundary_check_open(struct notice *notice)
{
    const struct place *place = &notice->judgement.places[0];
    struct verdict *verdict = &notice->judgement.findings[0].verdict;
    const char *name;
    pid_t owner = proc_path_owner(place->path, &name);
    if (verdict->answer == ANSWER_DENY)
        return 0;
    if (terminal_is_outside(&place->status))
        *verdict = verdict_because(ANSWER_DENY, "a terminal outside the run");
    /* Without Landlock, O_PATH can name an outside process's pipe or memfd. */
    if (place->pathless && place->own && !place->held && in_circumstance(NO_LANDLOCK))
        return -EACCES;
    return owner ? check_proc_file(notice, owner, name) : 0;
}

bool boundary_is_own_listing(const struct notice *notice)
{
    const char *name;
    pid_t owner = proc_path_owner(notice->judgement.places[0].path, &name);
    return owner && notice->judgement.findings[0].action == ACTION_READ &&
           (strcmp(name, "/fd") == 0 || ends_with(name, "maps")) && is_target(notice, owner);
}

/* A /proc that is mounted elsewhere, where `self` is the checker. */
static bool is_stray_proc(const struct place *place, int fd)
{
    struct statfs system;
    return major(place->status.st_dev) == 0 && !path_within(place->path, "/proc") &&
           fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool boundary_was_crossed(const struct place *place, int fd)
{
    struct stat opened;
    /* A terminal's name may have been free, or another terminal's, when it was judged. */
    bool may_be_terminal = !place->status.st_mode || S_ISCHR(place->status.st_mode);
    return is_stray_proc(place, fd) ||
           (may_be_terminal && fstat(fd, &opened) == 0 && terminal_is_outside(&opened));
}
