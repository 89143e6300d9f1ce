/* Putting one name, or one file's bytes, on record. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/bytes.h"
#include "journal/writer.h"

/* New names have an allowance of their own, so that they cannot push out what was there before. */
enum { MOST_NEW_NAMES = 1000000, LARGEST_RESERVE = 64 << 20, RESERVED_SHARE = 32 };

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct name *)a)->path, ((const struct name *)b)->path);
}

static int by_inode(const void *a, const void *b)
{
    return compare_inodes(a, b);
}

/* The next four need the lock. */
static struct name *find_name(struct journal *journal, const char *path)
{
    struct name **found = tfind(&(struct name){.path = path}, &journal->names, by_path);
    return found ? *found : NULL;
}

static bool lies_in_moved_tree(struct journal *journal, const char *path)
{
    for (char *above = strdupa(path); journal->any_moved_in && above[1];) {
        cut_to_parent(above);
        const struct name *name = find_name(journal, above);
        if (name && name->moved_in)
            return true;
    }
    return false;
}

static struct name *add_name(struct journal *journal, const char *path)
{
    struct name *name = arena_take(&journal->arena, sizeof *name);
    name->path = arena_copy(&journal->arena, path);
    if (!tsearch(name, &journal->names, by_path))
        journal->failure = -ENOMEM;
    return name;
}

/* Through another hard link, the file may have been changed already. Its first state counts. */
static struct object *object_for(struct journal *journal, const struct journal_entry *entry)
{
    struct object **known = tfind(entry->state, &journal->objects, by_inode);
    if (known && (*known)->state.links > 1 && same_inode(&(*known)->state, entry->state))
        return *known;
    struct object *object = arena_take(&journal->arena, sizeof *object);
    *object = (struct object){*entry->state, entry->extra, ++journal->object_count, entry->path,
                              BYTES_IN_PLACE};
    if (entry->extra.size)
        object->extra.bytes = memcpy(arena_take(&journal->arena, entry->extra.size),
                                     entry->extra.bytes, entry->extra.size);
    if (known)
        *known = object;
    else if (!tsearch(object, &journal->objects, by_inode))
        journal->failure = -ENOMEM;
    return object;
}

/* Returns true if nothing has the name. */
static bool write_state(struct pending_change *change, const char *path, bool absent)
{
    struct journal *journal = change->journal;
    struct file_state state = {0};
    struct extra extra = {0};
    SCOPED int pin = absent ? -ENOENT : pin_own_path(path);
    int error = pin >= 0                            ? state_of_pin(pin, &state, &extra)
                : pin == -ENOENT || pin == -ENOTDIR ? 0
                                                    : pin;
    struct journal_entry entry = {ENTRY_BEFORE, 0, path, &state, extra};
    if (!error && state.mode && !S_ISDIR(state.mode)) {
        pthread_mutex_lock(&journal->lock);
        const struct object *object = object_for(journal, &entry);
        pthread_mutex_unlock(&journal->lock);
        entry = (struct journal_entry){ENTRY_BEFORE, object->number, path, &object->state,
                                       object->extra};
    }
    if (error)
        record_loss(change, path, 0, strerrordesc_np(-error));
    else
        append_entry(change, &entry);
    if (!state.mode && ++journal->new_names == MOST_NEW_NAMES)
        record_loss(change, path, 0,
                    "the run has made a million names, so later ones are left alone");
    free(extra.bytes);
    if (change->pin < 0 && strcmp(path, change->paths[0]) == 0) {
        change->pin = pin;
        pin = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): its cleanup reads it */
    }
    return !error && !state.mode;
}

static bool is_one_new_name_too_many(const struct journal *journal, const char *path)
{
    struct file_state state;
    return journal->new_names >= MOST_NEW_NAMES && state_of_path(path, &state) == 0 &&
           (!state.mode || state.born >= journal->started);
}

struct name *save_name(struct pending_change *change, const char *path)
{
    struct journal *journal = change->journal;
    if (!journal_covers(journal, path) || is_one_new_name_too_many(journal, path))
        return NULL;
    pthread_mutex_lock(&journal->lock);
    struct name *name = find_name(journal, path);
    if (!name) {
        bool absent = lies_in_moved_tree(journal, path);
        name = add_name(journal, path);
        pthread_mutex_unlock(&journal->lock);
        absent = write_state(change, name->path, absent);
        pthread_mutex_lock(&journal->lock);
        name->was_absent = absent;
        name->ready = true;
        pthread_cond_broadcast(&journal->progress);
    }
    while (!name->ready)
        pthread_cond_wait(&journal->progress, &journal->lock);
    pthread_mutex_unlock(&journal->lock);
    return name;
}

bool is_runs_own(struct journal *journal, const struct name *name)
{
    pthread_mutex_lock(&journal->lock);
    bool is_own =
        name && name->was_absent && !name->given_a_file && !lies_in_moved_tree(journal, name->path);
    pthread_mutex_unlock(&journal->lock);
    return is_own;
}

/* On a full disk a removal has to free its space, so nothing is kept there. */
static bool disk_has_room(const struct journal *journal, uint64_t needed)
{
    struct statvfs disk;
    if (fstatvfs(journal->directory, &disk) < 0)
        return true;
    uint64_t reserve = disk.f_blocks * disk.f_frsize / RESERVED_SHARE;
    return disk.f_bavail * disk.f_frsize >=
           needed + (reserve < LARGEST_RESERVE ? reserve : LARGEST_RESERVE);
}

/* Clears *keep if it made a copy. Returns NULL, or why the bytes were not saved. */
static const char *store_bytes(struct journal *journal, const struct object *object, int pin,
                               uint64_t size, bool *keep)
{
    if (journal->failure)
        return strerrordesc_np(-journal->failure);
    if (*keep && disk_has_room(journal, 0) &&
        bytes_keep(journal->directory, object->number, pin) == 0)
        return NULL;
    *keep = false;
    int error = disk_has_room(journal, size) ? bytes_copy(journal->directory, object->number, pin)
                                             : -ENOSPC;
    return error ? strerrordesc_np(-error) : NULL;
}

/* Marks the object as being saved. NULL if there is nothing to save. */
static struct object *take_object(struct journal *journal, const struct stat *status,
                                  bool *was_kept)
{
    struct file_state key = {.device = status->st_dev, .inode = status->st_ino};
    pthread_mutex_lock(&journal->lock);
    struct object **found = tfind(&key, &journal->objects, by_inode),
                  *object = found ? *found : NULL;
    while (object && object->bytes == BYTES_BEING_SAVED)
        pthread_cond_wait(&journal->progress, &journal->lock);
    *was_kept = object && object->bytes == BYTES_KEPT;
    if (object && (*was_kept || object->bytes == BYTES_IN_PLACE))
        object->bytes = BYTES_BEING_SAVED;
    else
        object = NULL;
    pthread_mutex_unlock(&journal->lock);
    return object;
}

static uint64_t space_of(const struct stat *status)
{
    uint64_t allocated = (uint64_t)status->st_blocks * S_BLKSIZE;
    return allocated < (uint64_t)status->st_size ? allocated : (uint64_t)status->st_size;
}

void save_bytes(struct pending_change *change, int pin, bool last_name_goes)
{
    struct journal *journal = change->journal;
    struct stat status;
    bool was_kept;
    struct object *object = pin >= 0 && fstat(pin, &status) == 0 && S_ISREG(status.st_mode)
                                ? take_object(journal, &status, &was_kept)
                                : NULL;
    if (!object)
        return;
    uint64_t size = space_of(&status);
    bool keep = last_name_goes && status.st_nlink == 1 && !was_kept;
    const char *failure =
        !was_kept && atomic_fetch_add(&journal->bytes_kept, size) + size > journal->options.limit
            ? "the run has kept all that `[limits] undo` allows"
            : store_bytes(journal, object, pin, size, &keep);
    if (failure) {
        journal->bytes_kept -= size;
        bytes_drop(journal->directory, object->number);
        record_loss(change, object->path, object->number, failure);
    }
    change->kept = keep && !failure ? object : change->kept;
    pthread_mutex_lock(&journal->lock);
    object->bytes = failure ? BYTES_LOST : keep ? BYTES_KEPT : BYTES_COPIED;
    pthread_cond_broadcast(&journal->progress);
    pthread_mutex_unlock(&journal->lock);
}

void release_kept_inode(struct journal *journal, struct object *object)
{
    struct stat status = {.st_dev = object->state.device, .st_ino = object->state.inode};
    bool was_kept;
    if (!take_object(journal, &status, &was_kept))
        return;
    bytes_drop(journal->directory, object->number);
    pthread_mutex_lock(&journal->lock);
    object->bytes = BYTES_IN_PLACE;
    pthread_cond_broadcast(&journal->progress);
    pthread_mutex_unlock(&journal->lock);
}
