#include "journal/read/index.h"

#include <stdlib.h>
#include <string.h>

typedef int order(const void *a, const void *b);

static int by_position(const struct version *first, const struct version *second)
{
    return (first->position > second->position) - (first->position < second->position);
}

static int by_inode(const void *a, const void *b)
{
    const struct version *first = *(struct version *const *)a,
                         *second = *(struct version *const *)b;
    int difference = compare_inodes(first->state, second->state);
    return difference ? difference : by_position(first, second);
}

static int by_hash(const void *a, const void *b)
{
    const struct file_state *first = (*(struct version *const *)a)->state,
                            *second = (*(struct version *const *)b)->state;
    if (first->content_hash != second->content_hash)
        return first->content_hash < second->content_hash ? -1 : 1;
    return by_position(*(struct version *const *)a, *(struct version *const *)b);
}

static struct versions sort_versions(const struct changeset *changeset, order *compare)
{
    const size_t width = sizeof(const struct version *);
    struct versions all = {arena_take(changeset->arena, 2 * changeset->change_count * width), 0};
    for (const struct change *change = changeset->changes;
         change < changeset->changes + changeset->change_count; change++) {
        if (change->before.state->mode)
            all.list[all.count++] = &change->before;
        if (change->after.state->mode)
            all.list[all.count++] = &change->after;
    }
    qsort(all.list, all.count, width, compare);
    return all;
}

void index_versions(struct changeset *changeset)
{
    changeset->by_inode = sort_versions(changeset, by_inode);
    changeset->by_hash = (struct versions){0};
}

/* The place of the first version that sorts at or after the key. */
static size_t place_of(struct versions all, order *compare, const struct file_state *state,
                       size_t position)
{
    const struct version *key = &(struct version){.state = state, .position = position};
    size_t low = 0, high = all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&all.list[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct versions all_like(struct versions all, order *compare, const struct file_state *state)
{
    size_t first = place_of(all, compare, state, 0);
    return (struct versions){all.list + first, place_of(all, compare, state, SIZE_MAX) - first};
}

struct versions versions_of_inode(const struct changeset *changeset, const struct file_state *state)
{
    return state->mode ? all_like(changeset->by_inode, by_inode, state)
                       : (struct versions){changeset->by_inode.list, 0};
}

struct versions versions_with_hash(struct changeset *changeset, uint64_t hash)
{
    if (!hash)
        return (struct versions){0};
    if (!changeset->by_hash.list)
        changeset->by_hash = sort_versions(changeset, by_hash);
    return all_like(changeset->by_hash, by_hash, &(struct file_state){.content_hash = hash});
}

struct versions kin_of(const struct changeset *changeset, const struct version *version)
{
    struct versions all = versions_of_inode(changeset, version->state);
    size_t own = place_of(all, by_inode, version->state, version->position);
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

uint64_t recorded_hash(const struct changeset *changeset, const struct version *version)
{
    struct versions kin = version->hash ? (struct versions){0} : kin_of(changeset, version);
    for (size_t i = 0; i < kin.count; i++) {
        const struct version *moved = kin.list[i];
        if (moved->hash && moved->position > version->position &&
            same_writing(moved->state, version->state) && strcmp(moved->path, version->path) != 0)
            return moved->hash;
    }
    return version->hash;
}
