#include "tools/undo/repository.h"

#include "base/text.h"
#include "journal/walk.h"
#include "load/locations.h"

struct inspection {
    const struct changeset *changeset;
    struct step *steps;
    const char *objects;
    bool used;
};

static void inspect(void *context, const char *path, int pin)
{
    struct inspection *inspection = context;
    struct file_state now;
    if (inspection->used || path_within(path, inspection->objects) || pin < 0 ||
        state_of_pin(pin, &now, NULL) < 0)
        return;
    const struct step *step = step_for(inspection->changeset, inspection->steps, path);
    if (S_ISDIR(now.mode))
        walk_directory(path, inspect, inspection);
    else if (!step || !step_acts(step))
        inspection->used =
            now.modified > inspection->changeset->ended || (step && effect_is_shown(step->effect));
}

/* The git directory that `path` is an object of, or NULL. */
static char *repository_of(const char *path, struct arena *arena)
{
    struct file_state head;
    for (const char *at = path; (at = strstr(at, "/objects/")); at++) {
        char *directory = arena_copy(arena, path);
        directory[at - path] = '\0';
        if (state_of_path(join_path(arena, directory, "HEAD"), &head) == 0 && head.mode)
            return directory;
    }
    return NULL;
}

static void spare_if_used(const struct changeset *changeset, struct step *steps,
                          const char *directory, const char *objects)
{
    struct inspection inspection = {changeset, steps, objects, false};
    walk_directory(directory, inspect, &inspection);
    const struct changed_path *head =
        changeset_find(changeset, join_path(changeset->arena, directory, "HEAD"));
    bool is_new = head && !head->before->mode;
    for (size_t i = 0; inspection.used && i < changeset->count; i++) {
        if (steps[i].action != STEP_REMOVE ||
            !path_within(changeset->paths[i].path, is_new ? directory : objects))
            continue;
        steps[i] = (struct step){.now = steps[i].now};
        if (is_new && strcmp(changeset->paths[i].path, directory) == 0)
            steps[i].conflict = "this repository has been used since the run";
    }
}

void spare_used_repositories(const struct changeset *changeset, struct step *steps)
{
    const char *objects = NULL;
    for (size_t i = 0; i < changeset->count; i++) {
        const char *path = changeset->paths[i].path, *directory;
        if (steps[i].action != STEP_REMOVE || (objects && path_within(path, objects)) ||
            !(directory = repository_of(path, changeset->arena)))
            continue;
        objects = join_path(changeset->arena, directory, "objects");
        spare_if_used(changeset, steps, directory, objects);
    }
}
