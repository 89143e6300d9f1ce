#include "journal/read/compare.h"

#include <errno.h>
#include <stdlib.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/bytes.h"

/* A file that many steps have written has many versions, of which only its neighbours can help. */
enum { MOST_CANDIDATES = 64 };

static int by_inode(const void *a, const void *b)
{
    const struct version *first = *(const struct version *const *)a,
                         *second = *(const struct version *const *)b;
    int order = compare_inodes(first->state, second->state);
    return order ? order
                 : (first->position > second->position) - (first->position < second->position);
}

void index_versions(struct changeset *changeset)
{
    const size_t width = sizeof(const struct version *);
    changeset->by_inode = arena_take(changeset->arena, 2 * changeset->change_count * width);
    changeset->version_count = 0;
    for (const struct change *change = changeset->changes;
         change < changeset->changes + changeset->change_count; change++) {
        if (change->before.state->mode)
            changeset->by_inode[changeset->version_count++] = &change->before;
        if (change->after.state->mode)
            changeset->by_inode[changeset->version_count++] = &change->after;
    }
    qsort(changeset->by_inode, changeset->version_count, width, by_inode);
}

/* The place of the first version that sorts at or after the key. */
static size_t place_of(const struct changeset *changeset, const struct file_state *state,
                       size_t position)
{
    const struct version *key = &(struct version){.state = state, .position = position};
    size_t low = 0, high = changeset->version_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_inode(&changeset->by_inode[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct versions versions_of_inode(const struct changeset *changeset, const struct file_state *state)
{
    size_t first = place_of(changeset, state, 0);
    return (struct versions){changeset->by_inode + first,
                             state->mode ? place_of(changeset, state, SIZE_MAX) - first : 0};
}

/* The versions around this one that may have its bytes. */
static struct versions kin_of(const struct changeset *changeset, const struct version *version)
{
    struct versions all = versions_of_inode(changeset, version->state);
    size_t own = (size_t)(changeset->by_inode +
                          place_of(changeset, version->state, version->position) - all.list);
    size_t first = own > MOST_CANDIDATES ? own - MOST_CANDIDATES : 0;
    return (struct versions){
        all.list + first,
        (all.count < own + MOST_CANDIDATES ? all.count : own + MOST_CANDIDATES) - first};
}

bool is_linked(const struct changeset *changeset, const struct version *version)
{
    if (!version->state->mode || S_ISDIR(version->state->mode))
        return false;
    struct versions kin = kin_of(changeset, version);
    for (size_t i = 0; i < kin.count; i++)
        if (kin.list[i]->state->links > 1)
            return true;
    return version->state->links > 1;
}

int version_now(struct changeset *changeset, const char *path, struct version *now)
{
    struct file_state *state = arena_take(changeset->arena, sizeof *state);
    *now = (struct version){.path = path, .state = state, .position = SIZE_MAX};
    return state_of_path(path, state);
}

static int open_saved(const struct changeset *changeset, const struct version *version)
{
    struct file_state saved;
    int fd = version->object ? bytes_open(changeset->directory, version->object) : -ENOENT;
    if (fd < 0 || (state_of_inode(fd, &saved) == 0 &&
                   (!same_inode(&saved, version->state) || same_writing(&saved, version->state))))
        return fd;
    sys_close(fd);
    return -ESTALE;
}

static int open_regular(const char *path, struct file_state *state)
{
    SCOPED int pin = pin_own_path(path);
    if (pin < 0 || state_of_inode(pin, state) < 0 || !S_ISREG(state->mode))
        return -ENOENT;
    return open_pinned(pin, O_RDONLY | O_NONBLOCK);
}

static int open_in_place(const char *path, const struct file_state *wanted, uint64_t hash)
{
    struct file_state state;
    int fd = open_regular(path, &state);
    if (fd < 0)
        return fd;
    bool untouched = same_writing(&state, wanted) && state.changed == wanted->changed;
    if (untouched ||
        (state.size == wanted->size &&
         (hash ? hash_of_file(fd, path, state.size) == hash : state.modified == wanted->modified)))
        return fd;
    sys_close(fd);
    return -ENOENT;
}

/* Sets *holder unless the bytes lie in the store. */
static int find_bytes(const struct changeset *changeset, const struct version *version,
                      const char **holder)
{
    int fd = open_saved(changeset, version);
    if (fd != -ENOENT)
        return fd;
    uint64_t hash = version->hash;
    struct versions kin = kin_of(changeset, version);
    for (size_t i = 0; i < kin.count; i++) {
        const struct version *other = kin.list[i];
        if (!same_writing(other->state, version->state) || other->position <= version->position ||
            (hash && other->hash && hash != other->hash))
            continue;
        if ((fd = open_saved(changeset, other)) >= 0)
            return fd;
        hash = hash || strcmp(other->path, version->path) == 0 ? hash : other->hash;
    }
    if ((fd = open_in_place(*holder = version->path, version->state, hash)) >= 0)
        return fd;
    struct versions all = versions_of_inode(changeset, version->state);
    for (size_t i = all.count, tries = 0; i-- > 0 && tries < MOST_CANDIDATES;) {
        if (strcmp(all.list[i]->path, *holder) == 0 ||
            all.list[i]->state->size != version->state->size)
            continue;
        if ((fd = open_in_place(*holder = all.list[i]->path, version->state, hash)) >= 0)
            return fd;
        tries++;
    }
    return -ENOENT;
}

int open_version(struct changeset *changeset, const struct version *version)
{
    const char *holder;
    return find_bytes(changeset, version, &holder);
}

const char *holder_of(struct changeset *changeset, const struct version *version)
{
    const char *holder = NULL;
    SCOPED int fd =
        S_ISREG(version->state->mode) ? find_bytes(changeset, version, &holder) : -ENOENT;
    return fd >= 0 ? holder : NULL;
}

static uint64_t hash_of(struct changeset *changeset, struct version *version)
{
    if (!version->hash) {
        SCOPED int fd = open_version(changeset, version);
        version->hash = fd < 0 ? 0 : hash_of_file(fd, version->path, version->state->size);
    }
    return version->hash;
}

static bool is_recorded(const struct changeset *changeset, const struct version *version)
{
    return version->hash || bytes_are_saved(changeset->directory, version->object);
}

static bool same_bytes(struct changeset *changeset, struct version *a, struct version *b)
{
    if (a->state->size != b->state->size && !is_git_index(a->path))
        return false;
    if (!(a->hash && b->hash) && same_writing(a->state, b->state) &&
        (a->state->changed == b->state->changed ||
         (!is_recorded(changeset, a) && !is_recorded(changeset, b))))
        return true;
    if (hash_of(changeset, a) && hash_of(changeset, b))
        return a->hash == b->hash;
    return a->state->size == b->state->size && a->state->modified == b->state->modified;
}

bool same_content(struct changeset *changeset, struct version *a, struct version *b)
{
    mode_t mode = a->state->mode;
    if ((mode ^ b->state->mode) & S_IFMT)
        return false;
    if (S_ISREG(mode))
        return same_bytes(changeset, a, b);
    return S_ISLNK(mode) ? a->state->extra_hash == b->state->extra_hash
                         : a->state->special_device == b->state->special_device;
}

bool same_version(struct changeset *changeset, struct version *a, struct version *b)
{
    return same_attributes(a->state, b->state) && same_content(changeset, a, b);
}

enum effect compare_versions(struct changeset *changeset, struct version *before,
                             struct version *after)
{
    const struct file_state *old = before->state, *new = after->state;
    if (!old->mode || !new->mode)
        return new->mode ? EFFECT_ADDED : old->mode ? EFFECT_REMOVED : EFFECT_NONE;
    if (!same_content(changeset, before, after))
        return EFFECT_MODIFIED;
    bool relinked =
        !same_inode(old, new) && (is_linked(changeset, before) || is_linked(changeset, after));
    return relinked || !same_attributes(old, new) ? EFFECT_ATTRIBUTES : EFFECT_NONE;
}
