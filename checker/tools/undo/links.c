#include "tools/undo/links.h"

#include <search.h>
#include <string.h>

#include "base/sys.h"
#include "journal/walk.h"

struct link_search {
    struct changeset *changeset;
    struct changeset sorted;
    void *wanted; /* a tree of tsearch, of paths by the inode that they had */
};

static int by_old_inode(const void *a, const void *b)
{
    return compare_inodes(((const struct changed_path *)a)->before,
                          ((const struct changed_path *)b)->before);
}

static void add_if_wanted(void *context, const char *path, int pin)
{
    struct link_search *search = context;
    struct arena *arena = search->changeset->arena;
    struct file_state now;
    if (pin < 0 || changeset_find(&search->sorted, path) || state_of_pin(pin, &now, NULL) < 0)
        return;
    const struct changed_path **found =
        tfind(&(struct changed_path){.before = &now}, &search->wanted, by_old_inode);
    if (!found || !same_inode((*found)->before, &now))
        return;
    struct changed_path other = **found;
    other.path = arena_copy(arena, path);
    other.after = now.modified > search->changeset->ended
                      ? other.before
                      : memcpy(arena_take(arena, sizeof now), &now, sizeof now);
    other.effect = other.after == other.before ? EFFECT_NONE : EFFECT_MODIFIED;
    *changeset_add(search->changeset, other.path) = other;
}

static void leave_alone(void *path)
{
    (void)path;
}

void add_other_links(struct changeset *changeset)
{
    struct link_search search = {changeset, *changeset, NULL};
    for (const struct changed_path *path = changeset->paths;
         path < changeset->paths + changeset->count; path++)
        if (path->object && path->before->links > 1 && !same_inode(path->before, path->after))
            tsearch(path, &search.wanted, by_old_inode);
    for (size_t i = 0; search.wanted && i < MOST_ROOTS && changeset->roots[i]; i++)
        walk_tree(changeset->roots[i], add_if_wanted, &search);
    tdestroy(search.wanted, leave_alone);
    if (changeset->count > search.sorted.count)
        changeset_sort(changeset);
}
