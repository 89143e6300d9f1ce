/* Opening, where the check and the open are one step. */
#include <errno.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "guard.h"
#include "home.h"
#include "log_file.h"
#include "path/pin.h"
#include "report.h"
#include "state.h"
#include "stderr.h"
#include "syscalls/hook_message.h"
#include "syscalls/judge_unenforced.h"
#include "syscalls/stand_in.h"

static int open_judged(const struct scratch *scratch, const struct call *call)
{
    int fd;
    do
        fd = open_as_judged(&scratch->judged, call->flags, call->mode);
    while (fd == -EINTR && interrupted_by_checker(call));
    return fd;
}

static void give_back_when_cancelled(void *scratch)
{
    scratch_give_back(scratch);
}

static int open_cancellably(const char *name, struct scratch *scratch, const struct call *call)
{
    int fd, type;
    pthread_cleanup_push(give_back_when_cancelled, scratch);
    bool cancellable = begin_cancellable(name, &type);
    fd = open_judged(scratch, call);
    if (cancellable)
        end_cancellable(type);
    pthread_cleanup_pop(0);
    return fd;
}

static int open_and_report(const char *name, struct scratch *scratch, const struct call *call)
{
    if (starts_with(scratch->judged.paths[0].path, "/proc/")) /* it may list the descriptors */
        log_file_step_aside();
    int fd =
        __libc_single_threaded ? open_judged(scratch, call) : open_cancellably(name, scratch, call);
    if (fd >= 0)
        report_allowed(scratch, name, 0);
    return fd;
}

/* A change, or a step down a tree, must stay with the descriptor even if its directory moves. */
static bool guess(struct scratch *scratch, const struct call *call, enum action action)
{
    struct judged_call *judged = &scratch->judged;
    struct resolved_path *resolved = &judged->paths[0];
    if (action == ACTION_READ && call->dir[0] != AT_FDCWD && !(call->flags & O_DIRECTORY))
        return guess_with_hint(&scratch->hint, resolved, call->dir[0], call->path[0]);
    return resolve_guess(resolved, judged->caller, call->dir[0], call->path[0]);
}

/* Judges the name as written. If it then opens with symlinks off, that was its real path. */
static int open_as_written(const char *name, struct scratch *scratch, const struct call *call)
{
    struct judged_call *judged = &scratch->judged;
    struct resolved_path *resolved = &judged->paths[0];
    enum action action =
        open_writes(call->flags) || call->flags & O_CREAT ? ACTION_WRITE : ACTION_READ;
    if (call->resolve || !guess(scratch, call, action))
        return -ELOOP;
    struct verdict verdict = decide_path(judged->policy, action, resolved->path);
    if (verdict.kind != VERDICT_ALLOW)
        return -ELOOP;
    judged->count = 0;
    add_request(judged, action, call->path[0], resolved->path, verdict);
    return open_and_report(name, scratch, call);
}

static int open_stand_in(struct judged_call *judged, const struct call *call)
{
    struct request *request = &judged->requests[0];
    if (!stand_in_is_due(judged, call))
        return -EACCES;
    int fd = shim_is_supervised() ? hook_ask_for_stand_in(request)
                                  : stand_in_make(judged->policy, request, 0, true);
    if (fd >= 0 && !(call->flags & O_CLOEXEC))
        sys_call(SYS_fcntl, fd, F_SETFD, 0);
    return stand_in_give(fd, &request->verdict);
}

static int open_checked(const char *name, const struct call *call)
{
    SCRATCH(scratch);
    int fd = open_as_written(name, scratch, call);
    for (int lost = 0; fd == -ELOOP && lost < MAX_RACES_LOST; lost++) {
        int error = judge_unenforced_call(&scratch->judged, call);
        report_unfinished_work(scratch, call, error);
        if (error)
            return error;
        int stand_in = open_stand_in(&scratch->judged, call);
        if (report_if_denied(scratch, name))
            return stand_in;
        if (stand_in >= 0) {
            report_allowed(scratch, name, 0);
            return stand_in;
        }
        fd = open_and_report(name, scratch, call);
    }
    return fd;
}

bool may_be_own_hook(const char *path)
{
    return !shim_judges() && looks_like_hook(path);
}

/* Most opens in a search for a header or module find nothing, and need no round trip for that. */
static bool is_surely_missing(struct call *call)
{
    struct stat status;
    if (!shim_is_supervised() || shim_outline()->reads_unseen || call->row->kind != CALL_OPEN ||
        !open_only_reads(call->flags))
        return false;
    int how = call->flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0;
    int error = sys_stat(call->dir[0], call->path[0], &status, how);
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        call->hints |= HINT_PLAIN_FILE;
    if (S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX)
        call->hints |= HINT_PATH_WILL_DO;
    return error == -ENOENT && !is_only_in_real_home(call->dir[0], call->path[0]) &&
           !may_be_own_hook(call->path[0]);
}

int open_by_broker(int dir, const char *path, int flags)
{
    const long arguments[6] = {dir, (long)path, flags};
    struct call call;
    long fd;
    call_decode(&call, call_row_for(SYS_openat), arguments);
    do
        fd = sys_call6(SYS_openat, dir, (long)path, flags, 0, 0, HOOK_MARK | HINT_RETRY);
    while (fd == -EINTR && interrupted_by_checker(&call));
    return (int)fd;
}

/* Landlock refuses in silence. Asking again, marked, lets the broker name the rule. */
static int open_under_run(const char *name, struct call *call, const long arguments[6])
{
    int type;
    if (is_surely_missing(call)) {
        if (begin_cancellable(name, &type))
            end_cancellable(type);
        return -ENOENT;
    }
    bool zero_is_taken = sys_call(SYS_fcntl, STDIN_FILENO, F_GETFD) >= 0;
    long fd = make_call(name, call, arguments);
    if (fd == -ENOLINK && call->hints & HINT_PATH_WILL_DO)
        return (int)sys_call(SYS_openat, call->dir[0], call->path[0], call->flags | O_PATH);
    /* Some kernels answer 0 if the broker is stopped while it hands the descriptor over. */
    if (fd == STDIN_FILENO && zero_is_taken)
        fd = make_call(name, call, arguments);
    if (!shim_outline()->reads_unseen || call->row->kind != CALL_OPEN || open_writes(call->flags) ||
        call->flags & O_CREAT)
        return (int)fd;
    if ((fd >= 0 || fd == -ENOENT) && git_may_have_view(call->path[0])) {
        sys_close((int)fd);
        return open_by_broker(call->dir[0], call->path[0], call->flags);
    }
    bool needs_broker =
        fd == -EACCES || (fd == -ENOENT && is_only_in_real_home(call->dir[0], call->path[0]));
    return needs_broker ? open_by_broker(call->dir[0], call->path[0], call->flags) : (int)fd;
}

static int take_how(struct call *call)
{
    const struct open_how *how = call->data;
    long result = sys_call(SYS_openat2, AT_FDCWD, "", how, call->size);
    if (result != -ENOENT)
        return (int)result;
    int error = call_take_how(call, how);
    if (error || call->has_wide_flags)
        return error ? error : -EINVAL;
    return call_check_restrictions(call, call->dir[0]);
}

int guard_open_call(const char *name, struct call *call, const long arguments[6])
{
    if (!shim_judges())
        return open_under_run(name, call, arguments);
    int error = call->row->kind == CALL_OPEN_HOW ? take_how(call) : 0;
    if (error)
        return error;
    if (call->flags & O_PATH || !call->path[0])
        return (int)make_call(name, call, arguments);
    int fd = open_checked(name, call);
    if (fd == STDERR_FILENO)
        avoid_stderr();
    return fd;
}

int guard_open_uncancellable(const char *name, const char *path, int flags, mode_t mode)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    int fd = guard_open(name, AT_FDCWD, path, flags, mode);
    pthread_setcancelstate(state, NULL);
    return fd;
}
