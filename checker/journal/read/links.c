#include "journal/read/links.h"

#include <string.h>

#include "journal/read/compare.h"
#include "journal/walk.h"

enum { MOST_ADDED = 1000000 };

struct additions {
    struct changeset *changeset;
    struct change *list;
    size_t count, room;
};

static void add(struct additions *additions, struct change change)
{
    if (additions->count == MOST_ADDED)
        return;
    if (additions->count == additions->room) {
        struct change *list =
            arena_take(additions->changeset->arena,
                       (additions->room = 2 * additions->room + 16) * sizeof change);
        additions->list = additions->list
                              ? memcpy(list, additions->list, additions->count * sizeof change)
                              : list;
    }
    additions->list[additions->count++] = change;
}

static void commit(const struct additions *additions)
{
    struct changeset *changeset = additions->changeset;
    size_t count = changeset->change_count, width = sizeof(struct change);
    if (!additions->count)
        return;
    changeset->changes = memcpy(arena_take(changeset->arena, (count + additions->count) * width),
                                changeset->changes, count * width);
    memcpy(changeset->changes + count, additions->list, additions->count * width);
    changeset->change_count += additions->count;
}

static bool had_other_names(const struct change *change)
{
    return change->before.state->links > 1 && !S_ISDIR(change->before.state->mode);
}

static void add_if_linked(void *context, const char *path, int pin)
{
    struct additions *additions = context;
    struct changeset *changeset = additions->changeset;
    struct file_state state;
    struct version now;
    if (pin < 0 || state_of_inode(pin, &state) < 0 || S_ISDIR(state.mode) ||
        changeset_find(changeset, path))
        return;
    struct versions versions = versions_of_inode(changeset, &state);
    if (versions.count && versions.list[0]->state->links > 1 &&
        version_now(changeset, arena_copy(changeset->arena, path), &now) == 0) {
        now.position--;
        add(additions, (struct change){.before = now, .after = now});
    }
}

void add_unrecorded_names(struct changeset *changeset)
{
    struct additions additions = {.changeset = changeset};
    bool wanted = false;
    for (const struct change *change = changeset->changes;
         change < changeset->changes + changeset->change_count; change++)
        wanted |= had_other_names(change) &&
                  !same_inode(change->before.state, change->after.state) &&
                  !(change->flags & FLAG_IGNORED);
    if (wanted)
        walk_tree(changeset->roots[0].path, add_if_linked, &additions);
    commit(&additions);
}

/* Whether the path led to the inode of `through` when that change began. */
static bool shared_inode(const struct changed_path *path, const struct change *through)
{
    const struct change *earlier = path->first;
    if (earlier->before.position > through->before.position)
        return same_inode(earlier->before.state, through->before.state);
    while (earlier < path->last && earlier[1].before.position < through->before.position)
        earlier++;
    return same_inode(earlier->after.state, through->before.state);
}

static void spread(struct additions *additions, const struct change *change,
                   const struct change **seen_for)
{
    struct changeset *changeset = additions->changeset;
    struct versions versions = versions_of_inode(changeset, change->before.state);
    for (size_t i = 0; i < versions.count && additions->count < MOST_ADDED; i++) {
        const struct changed_path *other = changeset_find(changeset, versions.list[i]->path);
        if (seen_for[other - changeset->paths] == change ||
            strcmp(other->path, change->before.path) == 0)
            continue;
        seen_for[other - changeset->paths] = change;
        struct change copy = *change;
        copy.before.path = copy.after.path = other->path;
        if (shared_inode(other, change))
            add(additions, copy);
    }
}

void spread_over_links(struct changeset *changeset)
{
    struct additions additions = {.changeset = changeset};
    const struct change **seen_for =
        arena_take(changeset->arena, changeset->count * sizeof(const struct change *));
    for (struct change *change = changeset->changes;
         change < changeset->changes + changeset->change_count; change++)
        if (had_other_names(change) && same_inode(change->before.state, change->after.state) &&
            !same_version(changeset, &change->before, &change->after))
            spread(&additions, change, seen_for);
    commit(&additions);
}
