#include "journal/changeset.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/store.h"
#include "load/locations.h"

const char *const effect_words[] = {"unchanged", "touched", "attributes",
                                    "modified",  "added",   "removed"};

static const struct file_state absent;

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct changed_path *)a)->path, ((const struct changed_path *)b)->path);
}

static void make_room(struct changeset *changeset, size_t capacity)
{
    struct changed_path *paths = arena_take(changeset->arena, capacity * sizeof *paths);
    changeset->paths = changeset->paths
                           ? memcpy(paths, changeset->paths, changeset->count * sizeof *paths)
                           : paths;
    changeset->capacity = capacity;
}

struct changed_path *changeset_add(struct changeset *changeset, const char *path)
{
    if (changeset->count == changeset->capacity)
        make_room(changeset, 2 * changeset->capacity + 64);
    changeset->paths[changeset->count] =
        (struct changed_path){.path = path, .before = &absent, .after = &absent};
    return &changeset->paths[changeset->count++];
}

void changeset_sort(struct changeset *changeset)
{
    changeset->by_inode = NULL;
    if (changeset->paths)
        qsort(changeset->paths, changeset->count, sizeof *changeset->paths, by_path);
}

struct changed_path *changeset_find(const struct changeset *changeset, const char *path)
{
    return changeset->paths ? bsearch(&(struct changed_path){.path = path}, changeset->paths,
                                      changeset->count, sizeof *changeset->paths, by_path)
                            : NULL;
}

static bool is_resolved(const char *path)
{
    return path[0] == '/' && strlen(path) < PATH_MAX && !strstr(path, "/../") &&
           !ends_with(path, "/..") && !strstr(path, "//");
}

/* Whatever the file says, nothing outside the run's own trees is ever touched. */
static bool is_inside(const struct changeset *changeset, const char *path)
{
    for (size_t i = 0; is_resolved(path) && i < MOST_ROOTS; i++)
        if (changeset->roots[i] && path_within(path, changeset->roots[i]))
            return true;
    return false;
}

static void take_heading(struct changeset *changeset, const struct journal_entry *entry)
{
    if (entry->kind == ENTRY_ROOT && !changeset->command && !changeset->roots[MOST_ROOTS - 1])
        changeset->roots[changeset->roots[0] != NULL] = entry->path;
    else if (entry->kind == ENTRY_UNDOES)
        changeset->undoes = entry->extra.bytes;
    else if (entry->kind == ENTRY_COMMAND)
        changeset->command = entry->extra.bytes;
}

static void take_loss(struct changeset *changeset, const struct journal_entry *entry)
{
    struct loss *loss = arena_take(changeset->arena, sizeof *loss);
    *loss = (struct loss){changeset->losses, entry->path, entry->extra.bytes};
    changeset->losses = loss;
}

/* The entries that bring a path. `sorted` is the changeset as it was before this file. */
static void take_paths(struct changeset *changeset, const struct changeset *sorted,
                       const struct journal_entry *entry)
{
    take_heading(changeset, entry);
    if (entry->kind == ENTRY_LOST)
        take_loss(changeset, entry);
    if (entry->kind == ENTRY_END)
        changeset->ended = entry->state->changed;
    bool brings = entry->kind == ENTRY_BEFORE ||
                  (entry->kind == ENTRY_AFTER && !changeset_find(sorted, entry->path));
    if (!brings || !is_inside(changeset, entry->path))
        return;
    struct changed_path *path = changeset_add(changeset, entry->path);
    if (entry->kind == ENTRY_BEFORE)
        *path = (struct changed_path){
            entry->path,  entry->state,  &absent,
            entry->extra, entry->number, entry->state->mode ? EFFECT_REMOVED : EFFECT_NONE,
            false,        NULL};
}

static void take_details(struct changeset *changeset, const struct journal_entry *entry)
{
    bool wanted = entry->kind == ENTRY_MOVED_IN || entry->kind == ENTRY_AFTER ||
                  (entry->kind == ENTRY_LOST && entry->number);
    struct changed_path *path = wanted ? changeset_find(changeset, entry->path) : NULL;
    if (path && entry->kind == ENTRY_MOVED_IN) {
        path->moved_in = entry->number == 0;
    } else if (path && entry->kind == ENTRY_LOST) {
        path->lost = entry->extra.bytes;
    } else if (path) {
        path->after = entry->state;
        path->effect = entry->number < EFFECT_COUNT ? (enum effect)entry->number : EFFECT_MODIFIED;
    }
}

static bool has_magic(const char *bytes, size_t size)
{
    return size >= JOURNAL_MAGIC_SIZE && memcmp(bytes, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE) == 0;
}

const char *changeset_parse(struct changeset *changeset, const char *bytes, size_t size)
{
    struct journal_entry entry;
    struct changeset sorted = *changeset;
    if (!has_magic(bytes, size))
        return "it is damaged, or from a newer agentguard";
    if (!changeset->paths) /* what is not used is never touched, and costs nothing */
        make_room(changeset, size / sizeof(struct entry_header));
    for (size_t at = 0; entry_read(bytes, size, &at, &entry);)
        take_paths(changeset, &sorted, &entry);
    changeset_sort(changeset);
    for (size_t at = 0; entry_read(bytes, size, &at, &entry);)
        take_details(changeset, &entry);
    return changeset->roots[0] && changeset->command ? NULL : "it is cut short";
}

/* The mapping lasts as long as the process. NULL for a file that is missing or empty. */
static const char *map_file(int directory, const char *name, size_t *size)
{
    struct stat status;
    SCOPED int fd = sys_open(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0 || fstat(fd, &status) < 0)
        return NULL;
    *size = (size_t)status.st_size;
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

const char *changeset_read(struct changeset *changeset, int directory, bool just_ended,
                           struct arena *arena)
{
    size_t size = 0;
    *changeset = (struct changeset){.directory = directory, .arena = arena};
    const char *bytes = map_file(directory, BEFORE_FILE, &size);
    changeset->mapping = (struct iovec){(void *)bytes, size};
    const char *problem =
        bytes ? changeset_parse(changeset, bytes, size) : "it is missing or empty";
    if (!problem && (bytes = map_file(directory, AFTER_FILE, &size)))
        return changeset_parse(changeset, bytes, size);
    if (!problem)
        changeset_finish(changeset, just_ended);
    return problem;
}

void changeset_page_out(const struct changeset *changeset)
{
    madvise(changeset->mapping.iov_base, changeset->mapping.iov_len, MADV_DONTNEED);
}

bool changeset_read_heading(struct changeset *changeset, const char *run, struct arena *arena)
{
    struct journal_entry entry;
    size_t size = 0;
    const char *bytes =
        map_file(AT_FDCWD, join_path(arena, store_path(arena, run), BEFORE_FILE), &size);
    *changeset = (struct changeset){.run = run, .directory = -1, .arena = arena};
    for (size_t at = 0; bytes && has_magic(bytes, size) && !changeset->command &&
                        entry_read(bytes, size, &at, &entry);)
        take_heading(changeset, &entry);
    return changeset->roots[0] && changeset->command;
}

struct ending changeset_ending(const char *directory, struct arena *arena)
{
    _Alignas(struct entry_header) char bytes[JOURNAL_MAGIC_SIZE + 2 * sizeof(struct entry_header)];
    long size = sys_read_file(join_path(arena, directory, AFTER_FILE), bytes, sizeof bytes);
    struct journal_entry entry;
    if (size < 0 || !entry_read(bytes, (size_t)size, &(size_t){0}, &entry) ||
        entry.kind != ENTRY_END)
        return (struct ending){0};
    return (struct ending){true, entry.number, entry.state->size};
}
