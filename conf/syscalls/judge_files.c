#include <bsd/string.h>
#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>

#include "base/sys.h"
#include "path/pin.h"
#include "policy/abridge.h"
#include "policy/subtree.h"
#include "syscalls/flags.h"
#include "syscalls/judge_git.h"

enum { MAX_INTERPRETERS = 5 };

static const char reason_held[] = "already open";

bool verdict_rests_on_descriptor(const struct verdict *verdict)
{
    return verdict->reason == reason_held;
}

struct finding *judgement_add(struct judgement *judgement, enum action action,
                              const char *requested, const char *resolved, struct verdict verdict)
{
    struct finding *finding = &judgement->findings[judgement->count++];
    *finding = (struct finding){action, requested, resolved, verdict, NULL, NULL, NULL};
    return finding;
}

const struct finding *judgement_objection(const struct judgement *judgement)
{
    const struct finding *strictest = NULL;
    for (size_t i = 0; i < judgement->count; i++)
        if (judgement->findings[i].verdict.answer > (strictest ? strictest->verdict.answer : 0))
            strictest = &judgement->findings[i];
    return strictest;
}

static bool exists(const struct resolved_path *resolved)
{
    return resolved->status.st_mode != 0;
}

static const char *requested(const struct call *call, size_t which)
{
    return call->on_descriptor ? "" : call->path[which];
}

static int locate(struct judgement *judgement, const struct call *call, size_t which,
                  unsigned flags)
{
    const char *name = requested(call, which);
    bool takes_empty =
        call_has(call, CALL_TAKES_EMPTY_PATH) && which == 0 && call->flags & AT_EMPTY_PATH;
    if (!name)
        return -EFAULT;
    if (!name[0] && !call->on_descriptor && !takes_empty)
        return -ENOENT;
    struct resolved_path *resolved = &judgement->paths[which];
    judgement->space.abridger = policy_abridger(judgement->policy);
    flags |= call->row->kind == CALL_EXEC ? 0 : RESOLVE_ANY_DEPTH;
    int error =
        resolve(resolved, judgement->caller, call->dir[which], name, flags, &judgement->space);
    return !error && call->on_descriptor && !resolved->held ? -EBADF : error;
}

static int locate_existing(struct judgement *judgement, const struct call *call, unsigned flags)
{
    int error = locate(judgement, call, 0, flags);
    return !error && !exists(&judgement->paths[0]) ? -ENOENT : error;
}

static int locate_new(struct judgement *judgement, const struct call *call, size_t which)
{
    const struct resolved_path *resolved = &judgement->paths[which];
    int error = locate(judgement, call, which, RESOLVE_ENTRY);
    if (error || exists(resolved))
        return error ? error : -EEXIST;
    bool names_directory = resolved->trailing_slash && call->row->kind != CALL_MKDIR;
    return names_directory || resolved->in_removed_directory ? -ENOENT : 0;
}

static struct finding *find(struct judgement *judgement, const struct call *call, size_t which,
                            enum action action)
{
    const struct resolved_path *resolved = &judgement->paths[which];
    struct verdict verdict =
        resolved->pathless && resolved->own
            ? verdict_because(ANSWER_ALLOW, reason_held)
            : decide_path(judgement->policy, action,
                          resolved->pathless ? resolved->proc_link : resolved->path);
    return judgement_add(judgement, action, requested(call, which), resolved->path, verdict);
}

static void overrule(struct finding *finding, const struct rule *rule, const char *reason)
{
    if (finding->verdict.answer != ANSWER_DENY && (rule || reason))
        finding->verdict = (struct verdict){ANSWER_DENY, rule, reason};
}

/* `write = /dev/null` is meant for output. It must not let root remove the machine's devices. */
static struct finding *find_change(struct judgement *judgement, const struct call *call,
                                   size_t which)
{
    const struct resolved_path *resolved = &judgement->paths[which];
    struct finding *finding = find(judgement, call, which, ACTION_WRITE);
    if (starts_with(resolved->path, "/dev/") && !path_within(resolved->path, "/dev/shm") &&
        (S_ISCHR(resolved->status.st_mode) || S_ISBLK(resolved->status.st_mode)) &&
        (!starts_with(resolved->path, "/dev/pts/") || !resolved->held))
        overrule(finding, NULL, "a device may be opened, but not changed");
    return finding;
}

static int judge_open(struct judgement *judgement, const struct call *call)
{
    const struct resolved_path *resolved = &judgement->paths[0];
    int flags = call->flags;
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    if (flags & O_PATH) /* gives no more than stat does */
        return 0;
    unsigned how = flags & O_NOFOLLOW || exclusive ? 0 : RESOLVE_FOLLOW;
    how |= call->resolve & RESOLVE_IN_ROOT ? RESOLVE_START_IS_ROOT : 0;
    how |= flags & O_CREAT ? RESOLVE_CREATE_FILE : 0;
    int error = locate(judgement, call, 0, how);
    if (error)
        return error;
    if (exists(resolved) ? exclusive : !(flags & O_CREAT) || resolved->in_removed_directory)
        return exists(resolved) ? -EEXIST : -ENOENT;
    if (flags & O_CREAT && S_ISDIR(resolved->status.st_mode))
        return -EISDIR;
    if (flags & O_DIRECTORY && exists(resolved) && !S_ISDIR(resolved->status.st_mode))
        return -ENOTDIR;
    if (S_ISLNK(resolved->status.st_mode))
        return -ELOOP;
    bool writes = open_writes(flags) || !exists(resolved);
    struct finding *finding = find(judgement, call, 0, writes ? ACTION_WRITE : ACTION_READ);
    if (!writes && finding->verdict.reason == reason_unlisted && S_ISDIR(resolved->status.st_mode))
        finding->verdict = decide_path(judgement->policy, ACTION_LIST, resolved->path);
    mode_t needed = (writes ? S_IWUSR : 0) | ((flags & O_ACCMODE) != O_WRONLY ? S_IRUSR : 0);
    if (finding->verdict.answer != ANSWER_ALLOW && (resolved->held & needed) == needed)
        finding->verdict = verdict_because(ANSWER_ALLOW, reason_held);
    return 0;
}

/* A symlink would redirect the rules beneath it now, or a grant of its own name next time. */
static void check_symlink_at(struct judgement *judgement, struct finding *finding)
{
    const struct rule *grant = finding->verdict.rule;
    overrule(finding, subtree_restriction(judgement->policy, finding->resolved), NULL);
    overrule(finding, NULL, git_arrival_objection(judgement->policy, finding->resolved, S_IFLNK));
    if (!grant || strcmp(grant->pattern, finding->resolved) != 0)
        return;
    char *parent = judgement->space.link;
    strlcpy(parent, finding->resolved, sizeof judgement->space.link);
    cut_to_parent(parent);
    if (decide_path(judgement->policy, ACTION_WRITE, parent).answer != ANSWER_ALLOW)
        overrule(finding, NULL, "a symlink may not take the place of a granted path");
}

/* Writing both names is already allowed. That leaves the rules on running and connecting. */
static const struct rule *rule_left_behind(const struct policy *policy, const char *from,
                                           const char *to)
{
    static const enum action actions[] = {ACTION_EXEC, ACTION_CONNECT};
    for (size_t i = 0; i < COUNT(actions); i++) {
        struct verdict before = decide_path(policy, actions[i], from);
        if (before.rule && before.answer > decide_path(policy, actions[i], to).answer)
            return before.rule;
    }
    return NULL;
}

static int check_move(struct judgement *judgement, size_t from, size_t to)
{
    const struct resolved_path *source = &judgement->paths[from];
    const char *destination = judgement->paths[to].path;
    struct finding *findings = judgement->findings;
    if (S_ISLNK(source->status.st_mode))
        check_symlink_at(judgement, &findings[to]);
    overrule(&findings[from], rule_left_behind(judgement->policy, source->path, destination), NULL);
    if (S_ISSOCK(source->status.st_mode) &&
        subtree_move_opens_socket(judgement->policy, source->path, destination))
        overrule(&findings[from], NULL,
                 "a socket may not be moved to where it could be connected to");
    if (!S_ISDIR(source->status.st_mode))
        return 0;
    const struct rule *rule =
        subtree_move_changes_rule(judgement->policy, source->path, destination);
    overrule(&findings[to], NULL, git_arrival_objection(judgement->policy, destination, S_IFDIR));
    const struct finding *objection = judgement_objection(judgement);
    if (objection && objection->verdict.answer == ANSWER_DENY)
        return 0;
    if (!rule && git_is_guarded(judgement->policy, destination) &&
        !git_is_guarded(judgement->policy, source->path))
        return -EXDEV; /* out of a private TMPDIR that lies in the workspace */
    if (!rule)
        return subtree_move_opens_socket(judgement->policy, source->path, destination) ? -EXDEV : 0;
    judgement->copy_rule = rule;
    if (*rule_wildcards(rule))
        return -EXDEV;
    overrule(&findings[path_within(rule->pattern, source->path) ? from : to], rule, NULL);
    return 0;
}

static int judge_rename(struct judgement *judgement, const struct call *call)
{
    const struct resolved_path *paths = judgement->paths;
    bool exchange = call->flags & RENAME_EXCHANGE;
    int error = locate(judgement, call, 0, RESOLVE_ENTRY);
    if (error || (error = locate(judgement, call, 1, RESOLVE_ENTRY)))
        return error;
    if (paths[0].last != LAST_PLAIN)
        return -EBUSY;
    if (paths[1].last != LAST_PLAIN)
        return call->flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
    if (!exists(&paths[0]) || (exchange && !exists(&paths[1])) || paths[1].in_removed_directory)
        return -ENOENT;
    if (call->flags & RENAME_NOREPLACE && exists(&paths[1]))
        return -EEXIST;
    find_change(judgement, call, 0);
    find_change(judgement, call, 1);
    error = check_move(judgement, 0, 1);
    return error || !exchange ? error : check_move(judgement, 1, 0);
}

/* A second name for a file is a way to write it, so its first name must be writable too. */
static int judge_link(struct judgement *judgement, const struct call *call)
{
    unsigned how = call->flags & AT_SYMLINK_FOLLOW ? RESOLVE_FOLLOW : 0;
    int error = locate_existing(judgement, call, how);
    if (error || (error = locate_new(judgement, call, 1)))
        return error;
    if (S_ISDIR(judgement->paths[0].status.st_mode))
        return -EPERM;
    find_change(judgement, call, 0);
    find_change(judgement, call, 1);
    return check_move(judgement, 0, 1);
}

static int judge_unlink(struct judgement *judgement, const struct call *call)
{
    enum last_name last;
    int error = locate_existing(judgement, call, RESOLVE_ENTRY);
    if (error)
        return error;
    if ((last = judgement->paths[0].last) == LAST_PLAIN) {
        find_change(judgement, call, 0);
        return 0;
    }
    if (!(call->flags & AT_REMOVEDIR))
        return -EISDIR;
    if (!call->path[0][strspn(call->path[0], "/")])
        return -EBUSY;
    return last == LAST_DOT ? -EINVAL : -ENOTEMPTY;
}

static int judge_create(struct judgement *judgement, const struct call *call)
{
    int error = locate_new(judgement, call, 0);
    if (error)
        return error;
    struct finding *finding = find(judgement, call, 0, ACTION_WRITE);
    if (call->row->kind == CALL_SYMLINK)
        check_symlink_at(judgement, finding);
    if (call->row->kind == CALL_MKDIR && finding->verdict.reason == reason_unlisted &&
        subtree_has_grant(judgement->policy, finding->resolved))
        finding->verdict = verdict_because(ANSWER_ALLOW, "parent of a granted path");
    return 0;
}

static unsigned follow_unless_told(const struct call *call)
{
    return call->flags & AT_SYMLINK_NOFOLLOW ? 0 : RESOLVE_FOLLOW;
}

static int judge_metadata(struct judgement *judgement, const struct call *call)
{
    int error = locate_existing(judgement, call, follow_unless_told(call));
    if (!error && (call->row->kind == CALL_TRUNCATE || call_has(call, CALL_SETS_TIMES)))
        find(judgement, call, 0, ACTION_WRITE);
    else if (!error)
        find_change(judgement, call, 0);
    return error;
}

/* A message queue is judged by the name it has where its file system is mounted. */
static int judge_queue(struct judgement *judgement, const struct call *call)
{
    struct text path = TEXT_OVER(judgement->paths[0].path);
    if (!call->path[0] || strchr(call->path[0], '/'))
        return call->path[0] ? -EACCES : -EFAULT;
    text_add(&path, "/dev/mqueue/");
    text_add(&path, call->path[0]);
    /* Receiving a message takes it away, so every use is a write. */
    judgement_add(judgement, ACTION_WRITE, call->path[0], path.data,
                  decide_path(judgement->policy, ACTION_WRITE, path.data));
    return 0;
}

int judgement_open(const struct judgement *judgement, int flags, mode_t mode)
{
    /* The file was there when reading it was allowed. If it has gone, do not make another. */
    if (judgement->findings[0].action == ACTION_READ)
        flags &= ~O_CREAT;
    const struct rule *rule = judgement->findings[0].verdict.rule;
    if (rule && rule->action == ACTION_LIST) /* a file may have taken its place */
        flags |= O_DIRECTORY;
    return resolved_open(&judgement->paths[0], flags, mode);
}

static int check_executable(const struct resolved_path *resolved)
{
    if (!exists(resolved) || S_ISLNK(resolved->status.st_mode))
        return exists(resolved) ? -ELOOP : -ENOENT;
    return S_ISREG(resolved->status.st_mode) && resolved->status.st_mode & 0111 ? 0 : -EACCES;
}

static enum program_kind inspect(struct judgement *judgement, const struct resolved_path *resolved)
{
    const char *name = resolved->proc_link[0] ? resolved->proc_link : resolved->path;
    return program_inspect(AT_FDCWD, name, &resolved->status, judgement->space.link);
}

/* The kernel runs a script's interpreter without another exec, so that is judged here too. */
static int judge_interpreters(struct judgement *judgement)
{
    struct resolved_path *resolved = &judgement->paths[1];
    judgement->program = inspect(judgement, &judgement->paths[0]);
    for (int depth = 0; judgement->program == PROGRAM_SCRIPT; depth++) {
        strlcpy(judgement->interpreter, judgement->space.link, SHEBANG_SIZE);
        int error = resolve(resolved, judgement->caller, AT_FDCWD, judgement->interpreter,
                            RESOLVE_FOLLOW, &judgement->space);
        if (error || (error = depth == MAX_INTERPRETERS ? -ELOOP : check_executable(resolved)))
            return error;
        judgement->findings[0].interpreter = resolved->path;
        struct verdict verdict = decide_exec(judgement->policy, resolved->path, NULL);
        if (verdict.answer != ANSWER_ALLOW) {
            judgement_add(judgement, ACTION_EXEC, judgement->interpreter, resolved->path, verdict);
            break;
        }
        judgement->program = inspect(judgement, resolved);
    }
    return 0;
}

static int judge_exec(struct judgement *judgement, const struct call *call)
{
    static char *const no_arguments[] = {NULL};
    const struct resolved_path *resolved = &judgement->paths[0];
    char *const *argv = call->argv ? call->argv : no_arguments;
    int error = locate(judgement, call, 0, follow_unless_told(call));
    if (error || (error = check_executable(resolved)))
        return error;
    struct verdict verdict = decide_exec(judgement->policy, resolved->path, argv);
    judgement_add(judgement, ACTION_EXEC, call->path[0], resolved->path, verdict)->argv = argv;
    judgement->program = PROGRAM_UNKNOWN;
    /* Only a supervisor can put a question, so only it needs to look into a program that asks. */
    bool may_run = verdict.answer == ANSWER_ALLOW ||
                   (verdict.answer == ANSWER_ASK && judgement->caller->thread);
    return may_run ? judge_interpreters(judgement) : 0;
}

static int dispatch(struct judgement *judgement, const struct call *call)
{
    switch (call->row->kind) {
    case CALL_OPEN:
    case CALL_OPEN_HOW:
        return judge_open(judgement, call);
    case CALL_MKDIR:
    case CALL_MKNOD:
    case CALL_SYMLINK:
        return judge_create(judgement, call);
    case CALL_LINK:
        return judge_link(judgement, call);
    case CALL_RENAME:
        return judge_rename(judgement, call);
    case CALL_UNLINK:
        return judge_unlink(judgement, call);
    case CALL_QUEUE_OPEN:
    case CALL_QUEUE_UNLINK:
        return judge_queue(judgement, call);
    case CALL_EXEC:
        return judge_exec(judgement, call);
    default:
        return judge_metadata(judgement, call);
    }
}

int judge_file_call(struct judgement *judgement, const struct call *call)
{
    judgement->count = 0;
    judgement->vetting = VETTING_NONE;
    judgement->copy_rule = NULL;
    int error = call_flags_are_valid(call) ? dispatch(judgement, call) : -EINVAL;
    if (error)
        judgement->count = 0;
    else if (judgement->count > 0)
        judge_git_call(judgement, call);
    return error;
}
