#include "journal/changes.h"

#include "base/sys.h"
#include "base/text.h"
#include "util/format.h"

static bool is_generated(const char *name)
{
    static const char *const names[] = {"node_modules", "target", "build", "dist",        "out",
                                        "vendor",       "venv",   ".venv", "__pycache__", ".cache",
                                        ".gradle",      ".next",  ".tox"};
    static const char *const endings[] = {"_cache", ".egg-info", ".o",     ".a",
                                          ".so",    ".pyc",      ".class", ".log"};
    bool found = false;
    for (size_t i = 0; i < COUNT(names); i++)
        found |= strcmp(name, names[i]) == 0;
    for (size_t i = 0; i < COUNT(endings); i++)
        found |= ends_with(name, endings[i]);
    return found;
}

const char *path_to_show(const struct changeset *changeset, const char *path)
{
    const char *workspace = changeset->roots[0];
    if (!workspace[1] || !path_within(path, workspace))
        return path;
    return path[strlen(workspace)] ? path + strlen(workspace) + 1 : ".";
}

enum rank rank_of(const struct changeset *changeset, const char *path)
{
    enum rank rank = RANK_SOURCE;
    if (!path_within(path, changeset->roots[0]))
        return RANK_REPOSITORY;
    for (char *rest = strdupa(path_to_show(changeset, path)), *name;
         (name = strtok_r(rest, "/", &rest));) {
        if (strcmp(name, ".git") == 0)
            return RANK_REPOSITORY;
        if (rank == RANK_SOURCE && is_generated(name))
            rank = RANK_GENERATED;
    }
    return rank;
}

bool is_chosen(const char *path, const char *const *chosen)
{
    for (size_t i = 0; chosen && chosen[i]; i++)
        if (path_within(path, chosen[i]))
            return true;
    return !chosen || !chosen[0];
}

struct changes changes_of(const struct changeset *changeset, const char *const *chosen)
{
    struct changes changes = {
        .paths =
            arena_take(changeset->arena, changeset->count * sizeof(const struct changed_path *))};
    uint8_t *ranks = arena_take(changeset->arena, changeset->count);
    for (size_t i = 0; i < changeset->count; i++) {
        const struct changed_path *path = &changeset->paths[i];
        bool shown = effect_is_shown(path->effect) && is_chosen(path->path, chosen);
        ranks[i] = (uint8_t)(shown ? rank_of(changeset, path->path) : RANK_COUNT);
    }
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0; i < changeset->count; i++) {
            if (ranks[i] != rank)
                continue;
            changes.paths[changes.count++] = &changeset->paths[i];
            changes.of_rank[rank]++;
            changes.of_effect[changeset->paths[i].effect]++;
        }
    }
    return changes;
}

const char *changes_in_words(const struct changes *changes, struct arena *arena)
{
    static const enum effect order[] = {EFFECT_MODIFIED, EFFECT_ADDED, EFFECT_REMOVED,
                                        EFFECT_ATTRIBUTES};
    const char *words = "";
    for (size_t i = 0; i < COUNT(order); i++)
        if (changes->of_effect[order[i]])
            words = arena_format(
                arena, "%s%s%zu %s%s", words, *words ? ", " : "", changes->of_effect[order[i]],
                order[i] == EFFECT_ATTRIBUTES ? "with other " : "", effect_words[order[i]]);
    return *words ? words : "nothing";
}

void json_changes(struct json *json, const struct changes *changes, size_t most)
{
    json_count(json, "changes_total", changes->count);
    json_begin_array(json, "changes");
    for (size_t i = 0; i < changes->count && i < most; i++) {
        json_begin_object(json, NULL);
        json_bytes(json, "path", changes->paths[i]->path);
        json_string(json, "change", effect_words[changes->paths[i]->effect]);
        json_end_object(json);
    }
    json_end_array(json);
}
