#include "broker/git.h"

#include <errno.h>
#include <stdio.h>

#include "broker/authorize.h"
#include "broker/files.h"
#include "broker/git_state.h"
#include "broker/journaled.h"
#include "broker/pins.h"
#include "history/history.h"
#include "notify/credentials.h"
#include "syscalls/judge_git.h"
#include "util/output.h"

enum { MOST_COPIES_EXPLAINED = 10 };

struct git_guard *git_guard_new(const struct policy *policy, struct arena *arena)
{
    struct git_guard *guard = arena_take(arena, sizeof *guard);
    guard->guards_workspace = git_is_guarded(policy, policy->workspace);
    guard->history = history_new(policy, arena);
    pthread_mutex_init(&guard->layout_lock, NULL);
    pthread_mutex_init(&guard->lock, NULL);
    return guard;
}

void git_guard_catch_up(struct notification *notification)
{
    if (git_guard_of(notification->supervisor)->staged_count > 0)
        settle_closed_files(notification->supervisor, notification);
}

void git_guard_finish(const struct supervisor *supervisor)
{
    settle_closed_files(supervisor, NULL);
    note_remaining_routes(supervisor);
    history_close(git_guard_of(supervisor)->history);
}

void git_guard_explain_copy(struct notification *notification)
{
    char buffer[GROUNDS_SIZE];
    struct text line = TEXT_OVER(buffer);
    if (!notification->supervisor->launch->quiet &&
        text_add_copy_notice(&line, &notification->judgement) &&
        git_guard_of(notification->supervisor)->copies_explained++ < MOST_COPIES_EXPLAINED)
        print_to_stderr(line.data, line.length);
}

/* The command may still have its file open, so what is installed is a copy that was judged here. */
static int install_if_harmless(struct notification *notification, struct git_write write,
                               const int parents[2], const char *source, struct arena *arena)
{
    struct text objection = TEXT_OVER(notification->judgement.objection);
    struct stat status;
    int error = sys_stat(parents[0], source, &status, AT_SYMLINK_NOFOLLOW);
    write.after = contents_at(arena, parents[0], source);
    if (error || !git_write_is_harmless(&write, &objection, arena))
        return error ? error : -EACCES;
    note_routes_in(notification->supervisor, &write);
    return install_copy(parents[1], last_component(write.path), &write.after, &status);
}

static long replace_by_copy(struct notification *notification, struct arena *arena)
{
    const struct judgement *judgement = &notification->judgement;
    const char *path = judgement->paths[1].path;
    char source[NAME_MAX + 2], name[NAME_MAX + 2];
    JOURNAL_REPLACEMENT(change, notification->supervisor, judgement->paths[0].path, path);
    BORROW_CREDENTIALS(borrowed, notification);
    SCOPED int from = borrowed.error ? borrowed.error : pin_parent(&judgement->paths[0], source);
    SCOPED int to = from < 0 ? from : pin_parent(&judgement->paths[1], name);
    if (to < 0)
        return to;
    struct git_write write = {
        judgement->policy, git_role_of(path), path, contents_at(arena, to, name), {0}};
    int error = install_if_harmless(notification, write, (int[2]){from, to}, source, arena);
    return error ? error : sys_call(SYS_unlinkat, from, source, 0);
}

static int take_over_config(struct notification *notification, struct arena *arena)
{
    const struct resolved_path *resolved = &notification->judgement.paths[0];
    char name[NAME_MAX + 2];
    struct git_write write = {notification->judgement.policy,
                              GIT_ROLE_CONFIG,
                              git_path_beside(arena, resolved->path, "config"),
                              {0},
                              {0}};
    if (!write.path)
        return -EACCES;
    JOURNAL_REPLACEMENT(change, notification->supervisor, write.path);
    BORROW_CREDENTIALS(borrowed, notification);
    SCOPED int parent = borrowed.error ? borrowed.error : pin_parent(resolved, name);
    if (parent < 0)
        return parent;
    return install_if_harmless(notification, write, (int[2]){parent, parent}, "config", arena);
}

static long make_call(struct notification *notification, struct arena *arena)
{
    enum vetting vetting = notification->judgement.vetting;
    if (vetting == VETTING_REPLACEMENT)
        return replace_by_copy(notification, arena);
    int error = vetting == VETTING_COMPLETION ? take_over_config(notification, arena) : 0;
    if (error)
        return error;
    return make_journaled(notification, call_has(&notification->call, CALL_OPENS)
                                            ? open_for_target
                                            : change_for_target);
}

static uint64_t fingerprint(const struct judgement *judgement)
{
    uint64_t hash = HASH_SEED + judgement->vetting;
    for (size_t i = 0; i < judgement->count; i++)
        hash = hash_bytes(hash + judgement->findings[i].verdict.answer, judgement->paths[i].path,
                          judgement->paths[i].length + 1);
    return hash;
}

/* These verdicts rest on a file's neighbours, so they are reached again while those cannot change.
 */
static long change_layout(struct notification *notification)
{
    struct git_guard *guard = git_guard_of(notification->supervisor);
    struct judgement *judgement = &notification->judgement;
    long reply = authorize(notification);
    if (reply)
        return reply;
    uint64_t authorized = fingerprint(judgement);
    bool was_asked = judgement_objection(judgement);
    struct arena arena = {0};
    pthread_mutex_lock(&guard->layout_lock);
    reply = judge_file_call(judgement, &notification->call);
    const struct finding *objection = judgement_objection(judgement);
    if (!reply && objection && (!was_asked || objection->verdict.answer == ANSWER_DENY))
        reply = -EACCES;
    if (!reply)
        reply = fingerprint(judgement) == authorized ? make_call(notification, &arena) : -ELOOP;
    pthread_mutex_unlock(&guard->layout_lock);
    arena_free(&arena);
    return reply;
}

static bool bears_on_layout(const struct judgement *judgement, const struct call *call,
                            size_t which)
{
    const struct resolved_path *resolved = &judgement->paths[which];
    bool moves_directory = call->row->kind == CALL_RENAME && S_ISDIR(resolved->status.st_mode);
    return (moves_directory || git_name_has_role(resolved->path) ||
            ends_with(resolved->path, "/hooks")) &&
           git_is_guarded(judgement->policy, resolved->path);
}

static void stop_unfinished_git(struct git_guard *guard, struct notification *notification)
{
    if (git_is_left_unfinished(&notification->judgement)) {
        git_guard_stop(guard, notification_process(notification));
    } else if (git_commits_index(&notification->judgement, &notification->call)) {
        pid_t git = notification_process(notification);
        if (atomic_compare_exchange_strong(&guard->stopped[git % MOST_STOPPED], &git, 0))
            git_refuse_index(&notification->judgement);
    }
}

bool git_guard_answers(struct notification *notification, long *reply)
{
    struct git_guard *guard = git_guard_of(notification->supervisor);
    const struct judgement *judgement = &notification->judgement;
    const struct finding *objection = judgement_objection(judgement);
    if (judgement->count == 0 || call_has(&notification->call, CALL_ON_QUEUE) ||
        (!objection && judgement->findings[0].action == ACTION_READ))
        return false;
    bool denied = objection && objection->verdict.answer == ANSWER_DENY;
    if (denied && tracked_file_answers(notification, reply))
        return true;
    stop_unfinished_git(guard, notification);
    bool on_layout = judgement->vetting != VETTING_NONE;
    for (size_t i = 0; i < judgement->count && !denied; i++) {
        if (judgement->findings[i].action != ACTION_WRITE)
            continue;
        history_will_change(guard->history, judgement->paths[i].path);
        note_change(notification->supervisor, judgement->paths[i].path);
        on_layout |= bears_on_layout(judgement, &notification->call, i);
    }
    if (judgement->vetting == VETTING_NEW_CONTENT)
        *reply = stage_open(notification, git_role_of(judgement->paths[0].path));
    else if (on_layout)
        *reply = change_layout(notification);
    return on_layout;
}
