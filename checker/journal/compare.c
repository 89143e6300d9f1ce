/* Finding a path's old bytes, and telling how it differs from what it was. */
#include <errno.h>
#include <stdlib.h>

#include "base/sys.h"
#include "journal/bytes.h"
#include "journal/changeset.h"

static int by_inode(const void *a, const void *b)
{
    return compare_inodes((*(const struct changed_path *const *)a)->after,
                          (*(const struct changed_path *const *)b)->after);
}

static bool has_bytes_of(const struct file_state *candidate, const struct file_state *before)
{
    return S_ISREG(candidate->mode) && candidate->size == before->size &&
           candidate->modified == before->modified;
}

const struct changed_path *changeset_holder(struct changeset *changeset,
                                            const struct changed_path *path)
{
    const size_t width = sizeof(const struct changed_path *);
    if (!changeset->by_inode) {
        changeset->by_inode = arena_take(changeset->arena, changeset->count * width);
        for (size_t i = 0; i < changeset->count; i++)
            changeset->by_inode[i] = &changeset->paths[i];
        qsort(changeset->by_inode, changeset->count, width, by_inode);
    }
    const struct changed_path *key = &(struct changed_path){.after = path->before};
    const struct changed_path **found =
        bsearch(&key, changeset->by_inode, changeset->count, width, by_inode);
    return found && has_bytes_of((*found)->after, path->before) ? *found : NULL;
}

int changeset_open_old(struct changeset *changeset, const struct changed_path *path)
{
    int fd = bytes_open(changeset->directory, path->object);
    const struct changed_path *holder =
        fd == -ENOENT && !path->lost ? changeset_holder(changeset, path) : NULL;
    if (!holder)
        return fd;
    struct file_state now;
    SCOPED int pin = pin_own_path(holder->path);
    if (pin < 0 || state_of_pin(pin, &now, NULL) < 0 || !has_bytes_of(&now, path->before))
        return -ESTALE;
    return open_pinned(pin, O_RDONLY);
}

static bool has_old_bytes(struct changeset *changeset, const struct changed_path *path,
                          const struct file_state *now)
{
    if (now->size != path->before->size)
        return false;
    SCOPED int saved = bytes_open(changeset->directory, path->object);
    if (saved == -ENOENT && now->inode == path->before->inode)
        return has_bytes_of(now, path->before);
    SCOPED int old = changeset_open_old(changeset, path);
    SCOPED int pin = pin_own_path(path->path);
    SCOPED int present = pin < 0 ? pin : open_pinned(pin, O_RDONLY | O_NONBLOCK);
    return old >= 0 && present >= 0 && same_contents(old, present);
}

enum effect changeset_compare(struct changeset *changeset, const struct changed_path *path,
                              const struct file_state *now)
{
    const struct file_state *before = path->before;
    if (!before->mode || !now->mode)
        return now->mode ? EFFECT_ADDED : before->mode ? EFFECT_REMOVED : EFFECT_NONE;
    if ((before->mode ^ now->mode) & S_IFMT ||
        (S_ISLNK(now->mode) && now->extra_hash != before->extra_hash) ||
        (S_ISREG(now->mode) && !has_old_bytes(changeset, path, now)))
        return EFFECT_MODIFIED;
    bool relinked =
        !S_ISDIR(now->mode) && now->inode != before->inode && now->links != before->links;
    if (relinked || !same_attributes(before, now))
        return EFFECT_ATTRIBUTES;
    return before->modified == now->modified ? EFFECT_NONE : EFFECT_TIMES;
}
