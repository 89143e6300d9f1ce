#include "tools/undo/open.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "journal/reach.h"
#include "launch/startup.h"
#include "load/locations.h"
#include "policy/decide.h"
#include "tools/runs/project.h"
#include "tools/undo/steps.h"
#include "util/output.h"

static int explain_missing_journal(const struct known_run *run)
{
    bool was_journaled = strcmp(run->layer, "run") == 0;
    if (was_journaled && (run->live || run_changed_nothing(run))) {
        say("run %s %s; `agentguard runs` lists the others", run->id,
            run->live ? "has recorded no change yet" : "changed nothing");
        return 0;
    }
    say("run %s has no journal: %s. `agentguard runs` lists the others", run->id,
        was_journaled ? "it has been removed for its age or size, or undo was off"
                      : "only `run` keeps one");
    return STATUS_OWN_FAILURE;
}

/* A run that is stopped, as by Ctrl-Z, holds still by itself. */
static const char *hold_live_run(struct opened_run *opened, const char *run, bool to_undo,
                                 struct arena *arena)
{
    enum { TRIES = 100, PAUSE_MICROSECONDS = 50 * 1000 };
    char answer[LIVE_MESSAGE_SIZE + 1];
    for (int try = 0; try < TRIES; try++) {
        /* Kept open, so that the journal is not pruned meanwhile. */
        opened->changeset.directory = store_lock(store_path(arena, run), false);
        if (opened->changeset.directory != -EWOULDBLOCK)
            return opened->changeset.directory < 0 ? strerror(-opened->changeset.directory) : NULL;
        opened->hold = live_run_ask(run, to_undo ? LIVE_RUN_HOLD_TO_UNDO : LIVE_RUN_HOLD, answer);
        opened->live = opened->hold >= 0 || opened->hold == -EAGAIN;
        if (opened->live) {
            opened->changeset.directory =
                sys_open(AT_FDCWD, store_path(arena, run), O_RDONLY | O_DIRECTORY, 0);
            return NULL;
        }
        usleep(PAUSE_MICROSECONDS); /* it may be just ending */
    }
    return "it is still being written, by a process that cannot be reached from here";
}

/* The lock lasts as long as the process. */
static const char *keep_other_undos_out(const struct changeset *changeset)
{
    int file = sys_open(changeset->directory,
                        changeset->format == 1 ? VERSION_1_JOURNAL_FILE : JOURNAL_FILE, O_RDWR, 0);
    return file >= 0 && flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK
               ? "another undo is using it"
               : NULL;
}

/* A run may have removed its workspace, or made it anew. Version 1 has no proof of identity. */
static bool workspace_is_there(const struct known_run *run, const struct changeset *changeset,
                               bool force)
{
    struct file_state now;
    const struct changed_path *itself = changeset_find(changeset, run->workspace);
    state_of_path(run->workspace, &now);
    if (is_workspace_of(run, run->workspace, &now) || (changeset->format == 1 && force) ||
        (itself && (!now.mode || same_inode(itself->last->after.state, &now))))
        return true;
    say("the project of run %s is no longer at %s; give the command in that project, wherever it "
        "is now%s",
        run->id, run->workspace, changeset->format == 1 ? ", or add --force if this is it" : "");
    return false;
}

/* Version 1 does not say which files were hidden or sign-ins, so today's policy has to. */
static bool apply_policy(struct changeset *changeset, struct config config)
{
    struct launch launch;
    size_t kept = 0;
    config.load.workspace = changeset->roots[0].path;
    if (!load_for_inspection(&launch, &config, changeset->arena))
        return false;
    for (size_t i = 0; i < changeset->change_count; i++) {
        struct change *change = &changeset->changes[i];
        const char *path = change->before.path;
        if (decide_path(&launch.policy, ACTION_READ, path).kind == VERDICT_DENY)
            change->flags |= FLAG_HIDDEN;
        if (!is_never_journaled(&launch.policy, path))
            changeset->changes[kept++] = *change;
    }
    changeset->change_count = kept;
    changeset_reindex(changeset);
    return true;
}

/* The last name is not followed: it may be a link that the command left there. */
static const char *resolve_operand(const struct changeset *changeset, const char *typed)
{
    struct arena *arena = changeset->arena;
    const char *here = real_path(arena, ".");
    char *plain = join_path(arena, here ? here : changeset->roots[0].path, typed);
    while (plain[1] && ends_with(plain, "/"))
        plain[strlen(plain) - 1] = '\0';
    const char *name = last_component(plain),
               *parent = real_path(arena, directory_of(arena, plain));
    if (changeset_find(changeset, plain))
        return plain;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || !parent
               ? real_path(arena, plain)
               : join_path(arena, parent, name);
}

static const char **chosen_paths(const struct changeset *changeset,
                                 const struct invocation *invocation)
{
    const char **chosen =
        arena_take(changeset->arena, (invocation->operand_count + 1) * sizeof *chosen);
    for (size_t i = 0; i < invocation->operand_count; i++) {
        size_t position = 0;
        if (!*invocation->operands[i]) {
            say("a path is empty; give none for the whole run");
            return NULL;
        }
        chosen[i] = resolve_operand(changeset, invocation->operands[i]);
        while (chosen[i] && position < changeset->count &&
               !path_within(changeset->paths[position].path, chosen[i]))
            position++;
        if (!chosen[i] || position == changeset->count) {
            say("run %s did not change %s%s", changeset->run, invocation->operands[i],
                changeset->since > 1 ? " in those steps" : "");
            return NULL;
        }
    }
    return chosen;
}

static bool read_journal(struct opened_run *opened, const struct known_run *run, bool to_undo,
                         struct arena *arena)
{
    struct changeset *changeset = &opened->changeset;
    const char *problem = changeset_open(changeset, run->id, arena)
                              ? hold_live_run(opened, run->id, to_undo, arena)
                              : "it is damaged, or from a newer agentguard";
    if (!problem && to_undo)
        problem = keep_other_undos_out(changeset);
    if (!problem) {
        changeset_relocate(changeset, run->workspace);
        problem = changeset_read(changeset, changeset->directory, to_undo);
    }
    if (problem)
        say("cannot read the journal of run %s: %s", run->id, problem);
    return !problem;
}

int open_run(struct opened_run *opened, const struct run_choice *choice,
             struct invocation *invocation)
{
    struct changeset *changeset = &opened->changeset;
    *opened = (struct opened_run){.hold = -1};
    if (inside_guarded_tree()) {
        say("a guarded command cannot %s a run; use another terminal",
            choice->to_undo ? "undo" : "look into");
        return STATUS_OWN_FAILURE;
    }
    const struct known_run *run = choose_run(choice->run, &invocation->arena);
    if (!run || !run->journaled)
        return run ? explain_missing_journal(run) : STATUS_OWN_FAILURE;
    if (!read_journal(opened, run, choice->to_undo, &invocation->arena) ||
        (choice->to_undo && !workspace_is_there(run, changeset, choice->force)) ||
        (changeset->format == 1 && !apply_policy(changeset, invocation->config)) ||
        (choice->since && !select_since(changeset, choice->since)) ||
        !(opened->chosen = chosen_paths(changeset, invocation)))
        return STATUS_OWN_FAILURE;
    mark_undone(changeset);
    return 0;
}

void release_run(struct opened_run *opened)
{
    close_if_open(&opened->hold);
    opened->hold = -1;
}
