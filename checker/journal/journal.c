/* What has to be saved before each kind of change, and keeping changes out of each other's way. */
#include "journal/journal.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/store.h"
#include "journal/walk.h"
#include "journal/writer.h"
#include "load/locations.h"
#include "util/own_files.h"

/* So that losses can still be written down on a disk that has filled up. */
enum { RESERVED_BYTES = 128 * 1024 };

struct journal *journal_new(const struct journal_options *options, struct arena *arena)
{
    struct journal *journal = arena_take(arena, sizeof *journal);
    journal->options = *options;
    journal->path = store_path(arena, options->run);
    journal->started = time(NULL) * INT64_C(1000000000);
    journal->directory = journal->file = -1;
    pthread_mutex_init(&journal->lock, NULL);
    pthread_cond_init(&journal->progress, NULL);
    return journal;
}

bool journal_covers(const struct journal *journal, const char *path)
{
    const struct journal_options *options = &journal->options;
    if (!path || (options->excluded && path_within(path, options->excluded)) ||
        path_within(path, "/proc") || path_within(path, "/sys"))
        return false;
    for (size_t i = 0; i < MOST_ROOTS; i++)
        if (options->roots[i] && path_within(path, options->roots[i]))
            return true;
    return false;
}

static int write_heading(const struct journal *journal)
{
    const struct journal_options *options = &journal->options;
    int error = sys_write_all(journal->file, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE);
    for (size_t i = 0; !error && i < MOST_ROOTS && options->roots[i]; i++)
        error = entry_write(journal->file,
                            &(struct journal_entry){.kind = ENTRY_ROOT, .path = options->roots[i]});
    if (!error && options->undoes)
        error = entry_write(journal->file,
                            &(struct journal_entry){.kind = ENTRY_UNDOES,
                                                    .path = "",
                                                    .extra = extra_text(options->undoes)});
    return error ? error
                 : entry_write(journal->file,
                               &(struct journal_entry){.kind = ENTRY_COMMAND,
                                                       .path = "",
                                                       .extra = extra_text(options->command)});
}

static int make_files(struct journal *journal)
{
    struct stat status;
    int error = make_directories(journal->path);
    if (error || (journal->directory = store_lock(journal->path, true)) < 0)
        return error ? error : journal->directory;
    if (sys_stat(journal->directory, "..", &status, 0) < 0 || status.st_uid != geteuid())
        return -EPERM;
    journal->file =
        sys_open(journal->directory, BEFORE_FILE, O_WRONLY | O_APPEND | O_CREAT | O_EXCL, 0600);
    if (journal->file < 0)
        return journal->file;
    fallocate(journal->file, FALLOC_FL_KEEP_SIZE, 0, RESERVED_BYTES);
    return write_heading(journal);
}

/* With the lock held. */
static void ensure_files(struct journal *journal)
{
    if (journal->files == FILES_NONE) {
        journal->files = FILES_BEING_MADE;
        pthread_mutex_unlock(&journal->lock);
        journal->failure = make_files(journal);
        pthread_mutex_lock(&journal->lock);
        journal->files = FILES_MADE;
        pthread_cond_broadcast(&journal->progress);
    }
    while (journal->files != FILES_MADE)
        pthread_cond_wait(&journal->progress, &journal->lock);
}

/* Nothing may follow an entry that was cut short. */
static int append(struct journal *journal, const struct journal_entry *entry)
{
    int error = journal->failure ? journal->failure : entry_write(journal->file, entry);
    if (error)
        journal->failure = error;
    return error;
}

void record_loss(struct pending_change *change, const char *path, uint64_t number,
                 const char *reason)
{
    struct journal *journal = change->journal;
    append(journal,
           &(struct journal_entry){
               .kind = ENTRY_LOST, .number = number, .path = path, .extra = extra_text(reason)});
    change->lost = true;
    journal->options.lost(journal->options.context, path, reason);
}

bool append_entry(struct pending_change *change, const struct journal_entry *entry)
{
    int error = append(change->journal, entry);
    if (error)
        record_loss(change, entry->path, 0, strerrordesc_np(-error));
    return !error;
}

static bool moves(const struct pending_change *change)
{
    return change->operation == OPERATION_RENAME || change->operation == OPERATION_EXCHANGE;
}

static bool reaches(const struct pending_change *change, const char *path)
{
    for (size_t i = 0; path && i < COUNT(change->paths) && change->paths[i]; i++)
        if (moves(change) ? path_within(path, change->paths[i])
                          : strcmp(path, change->paths[i]) == 0)
            return true;
    return false;
}

/* Otherwise a rename could put a file that was never saved where another is about to be emptied. */
static bool must_wait(const struct journal *journal, const struct pending_change *change)
{
    const struct pending_change *other;
    LIST_FOREACH(other, &journal->pending, others)
    {
        for (size_t i = 0; i < COUNT(change->paths); i++)
            if (reaches(other, change->paths[i]) || reaches(change, other->paths[i]))
                return true;
    }
    return false;
}

static void save_parent(struct pending_change *change, const char *path)
{
    char *parent = strdupa(path);
    cut_to_parent(parent);
    save_name(change, parent);
}

/* A file outside the trees can be one from inside, by a hard link. */
static void save_bytes_at(struct pending_change *change, size_t which, bool last_name_goes)
{
    if (which == 0 && !change->link && change->pin >= 0) {
        save_bytes(change, change->pin, last_name_goes);
        return;
    }
    SCOPED int pin = which == 0 && change->link ? sys_open(AT_FDCWD, change->link, O_PATH, 0)
                                                : pin_own_path(change->paths[which]);
    save_bytes(change, pin, last_name_goes);
}

static void save_member(void *change, const char *path, int pin)
{
    if (pin >= 0)
        save_name(change, path);
    else if (pin != -ENOENT)
        record_loss(change, path, 0, strerrordesc_np(-pin));
}

static void save_leaving_member(void *change, const char *path, int pin)
{
    save_member(change, path, pin);
    save_bytes(change, pin, false);
}

/* What stays in the trees is found again by its inode, so its bytes need no saving yet. */
static void save_moving_tree(struct pending_change *change, size_t from)
{
    bool leaves = !journal_covers(change->journal, change->paths[!from]);
    if (!journal_covers(change->journal, change->paths[from]))
        return;
    if (leaves)
        save_bytes_at(change, from, false);
    walk_tree(change->paths[from], leaves ? save_leaving_member : save_member, change);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return sys_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static void expect_tree_at(struct pending_change *change, size_t to)
{
    struct journal *journal = change->journal;
    struct name *name =
        is_directory(change->paths[!to]) ? save_name(change, change->paths[to]) : NULL;
    if (!name ||
        !append_entry(change, &(struct journal_entry){.kind = ENTRY_MOVED_IN, .path = name->path}))
        return;
    pthread_mutex_lock(&journal->lock);
    change->moved_in[to] = name->moved_in ? NULL : name;
    journal->any_moved_in = name->moved_in = true;
    pthread_mutex_unlock(&journal->lock);
}

static void save_for_move(struct pending_change *change)
{
    save_moving_tree(change, 0);
    if (change->operation == OPERATION_EXCHANGE) {
        save_moving_tree(change, 1);
        expect_tree_at(change, 0);
    } else {
        walk_tree(change->paths[1], save_member, change);
        save_bytes_at(change, 1, false); /* a watcher of that file must see it go */
    }
    expect_tree_at(change, 1);
}

static void save(struct pending_change *change)
{
    enum operation operation = change->operation;
    bool keeps_name = operation == OPERATION_WRITE || operation == OPERATION_ATTRIBUTES;
    for (size_t i = 0; i < COUNT(change->paths) && change->paths[i]; i++) {
        struct name *name = save_name(change, change->paths[i]);
        if (!keeps_name || !name || name->was_absent)
            save_parent(change, change->paths[i]);
        if (name && change->paths[1])
            name->given_a_file = true;
        else if (!change->paths[1] && is_runs_own(change->journal, name))
            return;
    }
    if (moves(change))
        save_for_move(change);
    else if (operation == OPERATION_REPLACE)
        for (size_t i = 0; i < COUNT(change->paths) && change->paths[i]; i++)
            save_bytes_at(change, i, false);
    else if (operation == OPERATION_WRITE || operation == OPERATION_REMOVE ||
             (operation == OPERATION_LINK && change->link))
        save_bytes_at(change, 0, operation == OPERATION_REMOVE);
}

void journal_begin(struct journal *journal, struct pending_change *change)
{
    if (!journal)
        return;
    bool covered =
        journal_covers(journal, change->paths[0]) || journal_covers(journal, change->paths[1]);
    pthread_mutex_lock(&journal->lock);
    if (covered || journal->objects) {
        change->journal = journal;
        ensure_files(journal);
        while (must_wait(journal, change))
            pthread_cond_wait(&journal->progress, &journal->lock);
        LIST_INSERT_HEAD(&journal->pending, change, others);
    }
    pthread_mutex_unlock(&journal->lock);
    change->pin = -1;
    if (change->journal)
        save(change);
    close_if_open(&change->pin);
}

void journal_end(struct pending_change *change, bool succeeded)
{
    struct journal *journal = change->journal;
    if (!journal)
        return;
    if (change->kept && !succeeded)
        release_kept_inode(journal, change->kept);
    for (size_t i = 0; !succeeded && i < COUNT(change->moved_in); i++)
        if (change->moved_in[i])
            append(journal, &(struct journal_entry){.kind = ENTRY_MOVED_IN,
                                                    .number = 1,
                                                    .path = change->moved_in[i]->path});
    pthread_mutex_lock(&journal->lock);
    for (size_t i = 0; !succeeded && i < COUNT(change->moved_in); i++)
        if (change->moved_in[i])
            change->moved_in[i]->moved_in = false;
    LIST_REMOVE(change, others);
    pthread_cond_broadcast(&journal->progress);
    pthread_mutex_unlock(&journal->lock);
}

int journal_directory(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    int directory = journal->files == FILES_MADE && journal->file >= 0 ? journal->directory : -1;
    pthread_mutex_unlock(&journal->lock);
    return directory;
}
