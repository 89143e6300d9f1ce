#include "journal/read/changes.h"

#include "base/sys.h"
#include "base/text.h"
#include "journal/bytes.h"
#include "journal/read/compare.h"
#include "util/format.h"

const char *path_to_show(const struct changeset *changeset, const char *path)
{
    const char *workspace = changeset->roots[0].path;
    if (!workspace[1] || !path_within(path, workspace))
        return path;
    return path[strlen(workspace)] ? path + strlen(workspace) + 1 : ".";
}

enum rank rank_of(const char *path, unsigned flags)
{
    if (flags & FLAG_IGNORED)
        return RANK_IGNORED;
    return strstr(path, "/.git/") || ends_with(path, "/.git") ? RANK_REPOSITORY : RANK_SOURCE;
}

bool is_chosen(const char *path, const char *const *chosen)
{
    for (size_t i = 0; chosen && chosen[i]; i++)
        if (path_within(path, chosen[i]))
            return true;
    return !chosen || !chosen[0];
}

struct changes changes_among(const struct changed_path *paths, size_t count,
                             const char *const *chosen, struct arena *arena)
{
    struct changes changes = {.paths =
                                  arena_take(arena, count * sizeof(const struct changed_path *))};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (const struct changed_path *path = paths; path < paths + count; path++) {
            if (path->effect == EFFECT_NONE || rank_of(path->path, path->flags) != rank ||
                !is_chosen(path->path, chosen))
                continue;
            changes.paths[changes.count++] = path;
            changes.of_rank[rank]++;
            changes.of_effect[path->effect]++;
        }
    }
    return changes;
}

struct changes changes_of(const struct changeset *changeset, const char *const *chosen)
{
    return changes_among(changeset->paths, changeset->count, chosen, changeset->arena);
}

void pass_over_reverted(struct changeset *changeset)
{
    struct changed_path *end = changeset->paths + changeset->count;
    bool some_went_back = false, git_is_changed = false;
    for (struct changed_path *path = changeset->paths; path < end; path++) {
        struct version now;
        if (path->effect == EFFECT_NONE || version_now(changeset, path->path, &now) < 0)
            continue;
        bool is_in_git = rank_of(path->path, path->flags) == RANK_REPOSITORY;
        if (!is_untouched(now.state, path->last->after.state) &&
            same_version(changeset, &now, &path->first->before)) {
            path->effect = EFFECT_NONE;
            some_went_back |= is_in_git;
        } else {
            git_is_changed |= is_in_git && !lies_in_git_objects(path->path);
        }
    }
    for (struct changed_path *path = changeset->paths;
         some_went_back && !git_is_changed && path < end; path++)
        if (lies_in_git_objects(path->path)) /* which an undo leaves */
            path->effect = EFFECT_NONE;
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
        if (changes->paths[i]->flags & FLAG_IGNORED)
            json_boolean(json, "ignored", true);
        json_end_object(json);
    }
    json_end_array(json);
}
