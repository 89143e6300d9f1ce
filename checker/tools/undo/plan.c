#include <errno.h>

#include "base/sys.h"
#include "journal/bytes.h"
#include "journal/changes.h"
#include "journal/store.h"
#include "journal/walk.h"
#include "tools/undo/links.h"
#include "tools/undo/progress.h"
#include "tools/undo/repository.h"
#include "tools/undo/steps.h"
#include "util/format.h"

struct planner {
    struct changeset *changeset;
    struct step *steps;
    bool force;
    struct changeset *undos; /* earlier tries, whose work is no conflict */
    size_t undo_count;
};

static void read_earlier_tries(struct planner *planner)
{
    struct arena *arena = planner->changeset->arena;
    const char **runs = store_runs(arena);
    size_t count = 0;
    while (runs[count])
        count++;
    planner->undos = arena_take(arena, count * sizeof *planner->undos);
    for (; *runs; runs++) {
        struct changeset *undo = &planner->undos[planner->undo_count];
        if (!changeset_read_heading(undo, *runs, arena) || !undo->undoes ||
            strcmp(undo->undoes, planner->changeset->run) != 0)
            continue;
        SCOPED int directory = store_lock(store_path(arena, *runs), false);
        planner->undo_count += directory >= 0 && !changeset_read(undo, directory, false, arena);
    }
}

static bool is_as_left(const struct changed_path *path, const struct file_state *now)
{
    const struct file_state *left = path->after;
    return (same_state(now, left) || (left->content_hash && is_git_index(path->path))) &&
           (!left->content_hash || left->content_hash == hash_of_file(path->path));
}

/* The state in which the run, or an earlier try at undoing it, left the path; if it still has it.
 */
static const struct file_state *accounted_for(const struct planner *planner,
                                              const struct changed_path *path,
                                              const struct file_state *now)
{
    for (size_t i = planner->undo_count; i-- > 0;) {
        const struct changed_path *later = changeset_find(&planner->undos[i], path->path);
        if (later && is_as_left(later, now))
            return later->after;
    }
    return is_as_left(path, now) ? path->after : NULL;
}

static enum step_action action_for(const struct changed_path *path, const struct step *step)
{
    const struct file_state *before = path->before, *now = &step->now;
    if (!before->mode)
        return STEP_REMOVE;
    if (S_ISDIR(before->mode) && S_ISDIR(now->mode))
        return STEP_ATTRIBUTES;
    /* Through a link that the command made, a change in place could reach a file outside. */
    if (!same_inode(before, now) || (before->links == 1 && now->links > 1))
        return STEP_RECREATE;
    if (step->effect != EFFECT_MODIFIED)
        return STEP_ATTRIBUTES;
    return S_ISREG(before->mode) ? STEP_REWRITE : STEP_RECREATE;
}

static void check_old_bytes(struct planner *planner, const struct changed_path *path,
                            struct step *step)
{
    struct changeset *changeset = planner->changeset;
    if (!S_ISREG(path->before->mode) || step->action == STEP_ATTRIBUTES)
        return;
    SCOPED int old = changeset_open_old(changeset, path);
    if (old == -ESTALE)
        step->conflict =
            arena_format(changeset->arena, "it was moved to %s, which has changed since",
                         path_to_show(changeset, changeset_holder(changeset, path)->path));
    else if (old < 0)
        step->conflict = arena_format(changeset->arena, "its old content was not saved: %s",
                                      path->lost ? path->lost : strerror(-old));
}

static void plan_path(struct planner *planner, const struct changed_path *path, struct step *step)
{
    int error = state_of_path(path->path, &step->now);
    const struct file_state *left = error ? NULL : accounted_for(planner, path, &step->now);
    bool directory = S_ISDIR(path->before->mode) && S_ISDIR(step->now.mode);
    step->effect =
        error ? EFFECT_MODIFIED : changeset_compare(planner->changeset, path, &step->now);
    bool foreign = !left || (directory && step->effect == EFFECT_TIMES &&
                             left->modified != step->now.modified);
    /* What the run left as it was is not this undo's business, nor is another's time on a
     * directory. */
    if (foreign && (path->effect == EFFECT_NONE || (directory && !effect_is_shown(path->effect))))
        return;
    if (step->effect == EFFECT_NONE && !directory)
        return;
    step->action = action_for(path, step);
    step->forced = !left && planner->force;
    step->needs_force = !left && !error && !planner->force;
    if (error || (!left && !planner->force))
        step->conflict = error            ? strerror(-error)
                         : step->now.mode ? "it has changed since the run"
                                          : "it has been removed since the run";
    else
        check_old_bytes(planner, path, step);
}

/* A file can come back only into a real directory, never through a link. */
static void check_parent(struct planner *planner, const struct changed_path *path,
                         struct step *step)
{
    char *parent = strdupa(path->path);
    struct file_state now;
    cut_to_parent(parent);
    const struct changed_path *known = changeset_find(planner->changeset, parent);
    struct step *above = step_for(planner->changeset, planner->steps, parent);
    if (above && S_ISDIR(known->before->mode) && step_acts(above))
        return;
    if (state_of_path(parent, &now) == 0 && S_ISDIR(now.mode))
        return;
    if (above && S_ISDIR(known->before->mode) && above->action == STEP_NONE) {
        plan_path(planner, known, above); /* it was not among the chosen */
        if (step_acts(above))
            check_parent(planner, known, above);
        if (step_acts(above))
            return;
    }
    step->conflict = "its directory is not there";
}

struct directory_check {
    const struct planner *planner;
    const char *stays;
};

static void note_what_stays(void *context, const char *path, int pin)
{
    struct directory_check *check = context;
    const struct step *step = step_for(check->planner->changeset, check->planner->steps, path);
    (void)pin;
    if (!check->stays && !(step && step_acts(step) && step->action == STEP_REMOVE))
        check->stays = arena_copy(check->planner->changeset->arena, path);
}

/* Not even --force removes what is not the run's. */
static void check_emptied(const struct planner *planner, const struct changed_path *path,
                          struct step *step)
{
    struct directory_check check = {planner, NULL};
    walk_directory(path->path, note_what_stays, &check);
    if (check.stays)
        step->conflict = arena_format(planner->changeset->arena, "it holds %s, which stays",
                                      path_to_show(planner->changeset, check.stays));
}

/* A file that cannot go back to its old name keeps its new one. */
static void keep_holder(struct planner *planner, const struct changed_path *path)
{
    const struct changed_path *holder =
        path->object ? changeset_holder(planner->changeset, path) : NULL;
    struct step *step = holder ? &planner->steps[holder - planner->changeset->paths] : NULL;
    if (step && step->action == STEP_REMOVE && !step->conflict)
        step->conflict = arena_format(planner->changeset->arena, "it cannot go back to %s",
                                      path_to_show(planner->changeset, path->path));
}

struct step *plan_steps(struct changeset *changeset, const char *const *chosen, bool force)
{
    struct planner planner = {.changeset = changeset, .force = force};
    read_earlier_tries(&planner);
    add_other_links(changeset);
    const struct changed_path *paths = changeset->paths;
    struct step *steps = planner.steps =
        arena_take(changeset->arena, changeset->count * sizeof *steps);
    struct progress progress = progress_begin("looking", changeset->count);
    for (size_t i = 0; i < changeset->count; progress_advance(&progress), i++)
        if (is_chosen(paths[i].path, chosen))
            plan_path(&planner, &paths[i], &steps[i]);
    progress_end(&progress);
    spare_used_repositories(changeset, steps);
    for (size_t i = 0; i < changeset->count; i++) {
        if (step_acts(&steps[i]) && steps[i].action == STEP_RECREATE)
            check_parent(&planner, &paths[i], &steps[i]);
        if (steps[i].conflict && !force)
            keep_holder(&planner, &paths[i]);
    }
    for (size_t i = changeset->count; i-- > 0;)
        if (step_acts(&steps[i]) && S_ISDIR(steps[i].now.mode) &&
            steps[i].action != STEP_ATTRIBUTES)
            check_emptied(&planner, &paths[i], &steps[i]);
    return steps;
}
