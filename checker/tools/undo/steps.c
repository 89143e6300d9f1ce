#include "tools/undo/steps.h"

#include "journal/store.h"
#include "journal/write/journal.h"
#include "util/output.h"

#define LAST_STEP "last"

static struct changed_path run_of_changes(struct changeset *changeset, struct change *first)
{
    struct changed_path path = {
        .path = first->before.path, .first = first, .last = first, .flags = first->flags};
    const struct change *end = changeset->changes + changeset->change_count;
    while (path.last + 1 < end && path.last[1].step == first->step &&
           strcmp(path.last[1].before.path, path.path) == 0)
        path.flags |= (++path.last)->flags;
    path.effect = effect_of(changeset, first, path.last);
    return path;
}

struct changes *changes_by_step(struct changeset *changeset)
{
    struct arena *arena = changeset->arena;
    size_t steps = changeset->step_count + 1;
    struct changes *changes = arena_take(arena, steps * sizeof *changes);
    struct changed_path **paths = arena_take(arena, steps * sizeof(struct changed_path *));
    size_t *counts = arena_take(arena, steps * sizeof *counts);
    for (size_t i = 0; i < changeset->change_count; i++)
        counts[changeset->changes[i].step]++;
    for (size_t step = 0; step < steps; step++) {
        paths[step] = arena_take(arena, counts[step] * sizeof **paths);
        counts[step] = 0;
    }
    for (struct change *change = changeset->changes;
         change < changeset->changes + changeset->change_count;) {
        struct changed_path path = run_of_changes(changeset, change);
        paths[change->step][counts[change->step]++] = path;
        change = path.last + 1;
    }
    for (size_t step = 0; step < steps; step++)
        changes[step] = changes_among(paths[step], counts[step], NULL, arena);
    return changes;
}

struct changeset *undos_of(const char *run, struct arena *arena)
{
    const char **runs = store_runs(arena);
    size_t most = 0, count = 0;
    while (runs[most])
        most++;
    struct changeset *undos = arena_take(arena, (most + 1) * sizeof *undos);
    for (; *runs; runs++)
        count += strcmp(*runs, run) > 0 && changeset_open(&undos[count], *runs, arena) &&
                 undos[count].undoes && strcmp(undos[count].undoes, run) == 0;
    undos[count].run = NULL;
    return undos;
}

/* Whether it went all the way, and has not been undone in turn. */
static bool stands(const struct changeset *undo)
{
    if (!undo->undoes_since ||
        !ending_read(store_path(undo->arena, undo->run), undo->arena).finished)
        return false;
    for (const struct changeset *redo = undos_of(undo->run, undo->arena); redo->run; redo++) {
        const struct changeset *again = undos_of(redo->run, undo->arena);
        if (!again->run || !stands(again))
            return false;
    }
    return true;
}

void mark_undone(struct changeset *changeset)
{
    for (const struct changeset *undo = undos_of(changeset->run, changeset->arena); undo->run;
         undo++) {
        bool taken = false;
        if (!stands(undo))
            continue;
        for (struct change *change = changeset->changes;
             change < changeset->changes + changeset->change_count; change++) {
            taken = undo->undoes_one_step
                        ? change->step == undo->undoes_since
                        : change->step >= undo->undoes_since ||
                              (taken && strcmp(change[-1].before.path, change->before.path) == 0);
            change->is_undone |= taken && change->before.position <= undo->undoes_until;
        }
    }
}

bool step_is_undone(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (!changes->paths[i]->last->is_undone)
            return false;
    return changes->count > 0;
}

void json_step(struct json *json, const struct step *step, const struct changes *changes,
               size_t most)
{
    json_string(json, "name", *step->name ? step->name : NULL);
    json_string(json, "command", *step->command ? step->command : NULL);
    json_boolean(json, "undone", step_is_undone(changes));
    json_changes(json, changes, most);
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* The latest. A guarded command cannot take over a name that the person has given. */
static size_t step_called(const struct changeset *changeset, const char *name)
{
    size_t found = 0;
    for (size_t i = 1; *name && i <= changeset->step_count; i++)
        if (strcmp(changeset->steps[i].name, name) == 0 &&
            (changeset->steps[i].flags & FLAG_FROM_OUTSIDE ||
             !(changeset->steps[found].flags & FLAG_FROM_OUTSIDE)))
            found = i;
    return found;
}

static size_t last_step(struct changeset *changeset)
{
    const struct changes *changes = changes_by_step(changeset);
    size_t step = changeset->step_count;
    while (step > 0 && !step_is_listed(&changeset->steps[step], &changes[step]))
        step--;
    return step;
}

bool select_since(struct changeset *changeset, const char *step)
{
    bool last = strcmp(step, LAST_STEP) == 0;
    int64_t number = last              ? (int64_t)last_step(changeset)
                     : is_number(step) ? take_number(&(const char *){step})
                                       : (int64_t)step_called(changeset, step);
    if (!last && (number < 1 || (size_t)number > changeset->step_count)) {
        say("run %s has no step '%s'; `agentguard steps` lists them", changeset->run, step);
        return false;
    }
    changeset_select(changeset, number ? (uint32_t)number : 1);
    return true;
}

void keep_only_first_step(struct changeset *changeset)
{
    size_t kept = 0;
    for (size_t i = 0; i < changeset->change_count; i++)
        changeset->changes[i].is_undone |= changeset->changes[i].step != changeset->since;
    for (size_t i = 0; i < changeset->ref_note_count; i++)
        if (changeset->ref_notes[i].step == changeset->since)
            changeset->ref_notes[kept++] = changeset->ref_notes[i];
    changeset->ref_note_count = kept;
}

const char *why_not_a_step_name(const char *name)
{
    if (strlen(name) >= CHECKPOINT_NAME_SIZE)
        return "a step's name can have at most 255 bytes";
    return is_number(name) || strcmp(name, LAST_STEP) == 0
               ? "a step's name cannot be a number or '" LAST_STEP
                 "', which --since reads otherwise"
               : NULL;
}
