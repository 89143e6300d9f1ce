/* Ending a journal: how the run left each path, so that a later change shows as a conflict. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/bytes.h"
#include "journal/changes.h"
#include "journal/walk.h"

#define SECOND INT64_C(1000000000)

/* Beyond this much source, a later change is told by size and time alone. */
enum { HASHED_BYTES = 8 << 20, COST_OF_A_FILE = 8 << 10 };

struct arrivals {
    struct changeset *changeset;
    struct changeset sorted;
};

static void add_arrival(void *context, const char *path, int pin)
{
    struct arrivals *arrivals = context;
    if (pin >= 0 && !changeset_find(&arrivals->sorted, path))
        changeset_add(arrivals->changeset, arena_copy(arrivals->changeset->arena, path));
}

static bool lies_in_moved_tree(const struct changeset *changeset, const char *path)
{
    for (char *above = strdupa(path); above[1];) {
        cut_to_parent(above);
        const struct changed_path *found = changeset_find(changeset, above);
        if (found && found->moved_in)
            return true;
    }
    return false;
}

static void add_moved_trees(struct changeset *changeset)
{
    struct arrivals arrivals = {changeset, *changeset};
    for (size_t i = 0; i < arrivals.sorted.count; i++) {
        const struct changed_path *path = &arrivals.sorted.paths[i];
        if (path->moved_in && !lies_in_moved_tree(&arrivals.sorted, path->path))
            walk_tree(path->path, add_arrival, &arrivals);
    }
    if (changeset->count > arrivals.sorted.count)
        changeset_sort(changeset);
}

/* Nothing lies in a directory that has gone, which spares a look at each file of a removed tree. */
static bool parent_has_gone(const struct changeset *changeset, const char *path)
{
    char *parent = strdupa(path);
    cut_to_parent(parent);
    const struct changed_path *found = path[1] ? changeset_find(changeset, parent) : NULL;
    return found && !S_ISDIR(found->after->mode);
}

/* A change after the end is not the run's, and is given a time that no file has. */
static void look_at(struct changeset *changeset, struct changed_path *path, uint64_t *budget)
{
    struct file_state now = {0};
    if (parent_has_gone(changeset, path->path) || state_of_path(path->path, &now) < 0 || !now.mode)
        return;
    if (now.changed > changeset->ended)
        now.modified = INT64_MIN;
    uint64_t cost = now.size + COST_OF_A_FILE;
    if (S_ISREG(now.mode) && cost <= *budget && rank_of(changeset, path->path) == RANK_SOURCE) {
        now.content_hash = hash_of_file(path->path);
        *budget -= cost;
    } else if (S_ISREG(now.mode) && is_git_index(path->path) && now.changed <= changeset->ended) {
        now.content_hash = hash_of_file(path->path);
    }
    path->after = memcpy(arena_take(changeset->arena, sizeof now), &now, sizeof now);
}

static int64_t time_of_end(const struct changeset *changeset, bool just_ended)
{
    struct stat status;
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    if (!just_ended && sys_stat(changeset->directory, BEFORE_FILE, &status, 0) == 0)
        time = status.st_mtim;
    return (time.tv_sec + !just_ended) * SECOND + time.tv_nsec;
}

static int write_paths(struct changeset *changeset, int fd)
{
    struct file_state totals = {.changed = changeset->ended};
    uint64_t bytes = 0;
    for (const struct changed_path *path = changeset->paths;
         path < changeset->paths + changeset->count; path++) {
        totals.size += effect_is_shown(path->effect);
        bytes += path->object && !path->lost && !changeset_holder(changeset, path)
                     ? path->before->size
                     : 0;
    }
    int error = sys_write_all(fd, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE);
    if (!error)
        error =
            entry_write(fd, &(struct journal_entry){
                                .kind = ENTRY_END, .number = bytes, .path = "", .state = &totals});
    /* A path that has gone needs no entry. */
    for (const struct changed_path *path = changeset->paths;
         !error && path < changeset->paths + changeset->count; path++)
        if (path->after->mode)
            error = entry_write(fd, &(struct journal_entry){.kind = ENTRY_AFTER,
                                                            .number = path->effect,
                                                            .path = path->path,
                                                            .state = path->after});
    return error;
}

/* If this fails, the next reader tries again. */
static void write_end(struct changeset *changeset)
{
    char part[32];
    snprintf(part, sizeof part, AFTER_FILE ".%d", getpid());
    SCOPED int fd = sys_open(changeset->directory, part, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || write_paths(changeset, fd) < 0 ||
        renameat(changeset->directory, part, changeset->directory, AFTER_FILE) < 0)
        unlinkat(changeset->directory, part, 0);
}

void changeset_finish(struct changeset *changeset, bool just_ended)
{
    changeset->ended = just_ended ? INT64_MAX : time_of_end(changeset, false);
    uint64_t budget = HASHED_BYTES;
    add_moved_trees(changeset);
    for (size_t i = 0; i < changeset->count; i++)
        look_at(changeset, &changeset->paths[i], &budget);
    for (size_t i = 0; i < changeset->count; i++)
        changeset->paths[i].effect =
            changeset_compare(changeset, &changeset->paths[i], changeset->paths[i].after);
    changeset->ended = time_of_end(changeset, just_ended);
    write_end(changeset);
}
