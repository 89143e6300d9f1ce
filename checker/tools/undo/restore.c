/*
 * Carrying out an undo. Each change goes through a journal of its own, so that it can be taken back
 * in turn, and so that a second try can tell its work from somebody else's.
 */
#include <errno.h>
#include <unistd.h>

#include "base/proc_path.h"
#include "base/sys.h"
#include "journal/bytes.h"
#include "journal/changes.h"
#include "load/launch.h"
#include "tools/undo/progress.h"
#include "tools/undo/steps.h"
#include "util/format.h"
#include "util/output.h"

enum { PHASES = 4 };

struct restorer {
    struct changeset *changeset;
    struct step *steps;
    struct journal *journal;
    const char **names; /* by object: a path that has its inode, for its other links */
    size_t name_count, failures;
    struct progress progress;
};

typedef int step_phase(struct restorer *restorer, const struct changed_path *path,
                       const struct step *step);
typedef int entry_change(struct restorer *restorer, const struct changed_path *path, int parent,
                         const char *name);

static void warn_of_loss(const void *unused, const char *path, const char *reason)
{
    (void)unused;
    say("warning: %s cannot be brought back as it is now: %s", path, reason);
}

/* Somebody's later work is overwritten only if it has been saved. */
static int begin_change(struct restorer *restorer, struct pending_change *change,
                        const struct changed_path *path)
{
    change->paths[0] = path->path;
    journal_begin(restorer->journal, change);
    return change->lost && restorer->steps[path - restorer->changeset->paths].forced ? -ENOSPC : 0;
}

/* The directory is opened to its owner for that moment, as a read-only one has to be. */
static int change_entry(struct restorer *restorer, const struct changed_path *path,
                        enum operation operation, entry_change *make)
{
    char *directory = strdupa(path->path);
    struct pending_change change = {.operation = operation};
    struct stat status = {0};
    cut_to_parent(directory);
    int error = begin_change(restorer, &change, path);
    SCOPED int parent = error ? error : pin_own_path(directory);
    struct proc_path link = own_descriptor_path(parent);
    error = parent < 0 ? parent : make(restorer, path, parent, last_component(path->path));
    if (error == -EACCES && parent >= 0 && journal_covers(restorer->journal, directory) &&
        fstat(parent, &status) == 0 && chmod(link.text, status.st_mode | S_IRWXU) == 0) {
        error = make(restorer, path, parent, last_component(path->path));
        chmod(link.text, status.st_mode);
    }
    journal_end(&change, !error);
    return error;
}

static void note_surviving_inode(struct restorer *restorer, const struct changed_path *path,
                                 const struct step *step)
{
    bool stays =
        step_acts(step) ? step->action != STEP_RECREATE : same_state(path->before, &step->now);
    if (stays && path->object < restorer->name_count && same_inode(path->before, &step->now))
        restorer->names[path->object] = path->path;
}

/* Bytes that were only moved lie in a file that may be about to go. */
static int fetch_moved_bytes(struct restorer *restorer, const struct changed_path *path,
                             const struct step *step)
{
    struct changeset *changeset = restorer->changeset;
    const struct changed_path *holder = path->object ? changeset_holder(changeset, path) : NULL;
    note_surviving_inode(restorer, path, step);
    if (!holder || !step_acts(&restorer->steps[holder - changeset->paths]))
        return 0;
    SCOPED int saved = bytes_open(changeset->directory, path->object);
    SCOPED int old = saved == -ENOENT && (holder != path || step->action == STEP_RECREATE)
                         ? changeset_open_old(changeset, path)
                         : -1;
    return old >= 0 ? bytes_copy(changeset->directory, path->object, old) : 0;
}

static int remove_entry(struct restorer *restorer, const struct changed_path *path, int parent,
                        const char *name)
{
    bool directory = S_ISDIR(restorer->steps[path - restorer->changeset->paths].now.mode);
    return (int)sys_call(SYS_unlinkat, parent, name, directory ? AT_REMOVEDIR : 0);
}

static int clear_the_way(struct restorer *restorer, const struct changed_path *path,
                         const struct step *step)
{
    bool goes = step_acts(step) && step->now.mode &&
                (step->action == STEP_REMOVE || step->action == STEP_RECREATE);
    return goes ? change_entry(restorer, path, OPERATION_REMOVE, remove_entry) : 0;
}

static int create_file(struct restorer *restorer, const struct changed_path *path, int parent,
                       const char *name)
{
    SCOPED int old = changeset_open_old(restorer->changeset, path);
    SCOPED int file = old < 0 ? old : sys_open(parent, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return file < 0 ? file : copy_contents(old, file);
}

static int create_inode(struct restorer *restorer, const struct changed_path *path, int parent,
                        const char *name)
{
    mode_t mode = path->before->mode;
    if (S_ISREG(mode))
        return create_file(restorer, path, parent, name);
    if (S_ISLNK(mode))
        return (int)sys_call(SYS_symlinkat, extra_link_text(&path->extra), parent, name);
    if (S_ISDIR(mode))
        return (int)sys_call(SYS_mkdirat, parent, name, S_IRWXU);
    return mknodat(parent, name, mode, path->before->special_device) < 0 ? -errno : 0;
}

static int create_entry(struct restorer *restorer, const struct changed_path *path, int parent,
                        const char *name)
{
    const char **sibling =
        path->object && path->before->links > 1 && path->object < restorer->name_count
            ? &restorer->names[path->object]
            : NULL;
    if (sibling && *sibling) {
        /* Its attributes may be put back through the new name. */
        struct pending_change change = {.operation = OPERATION_ATTRIBUTES, .paths = {*sibling}};
        journal_begin(restorer->journal, &change);
        journal_end(&change, true);
        SCOPED int pin = pin_own_path(*sibling);
        return pin < 0 ? pin
                       : (int)sys_call(SYS_linkat, AT_FDCWD, own_descriptor_path(pin).text, parent,
                                       name, AT_SYMLINK_FOLLOW);
    }
    int error = create_inode(restorer, path, parent, name);
    if (sibling && !error)
        *sibling = path->path;
    return error;
}

static int rewrite_file(struct restorer *restorer, const struct changed_path *path)
{
    struct pending_change change = {.operation = OPERATION_WRITE};
    int error = begin_change(restorer, &change, path);
    SCOPED int old = error ? error : changeset_open_old(restorer->changeset, path);
    SCOPED int pin = old < 0 ? old : pin_own_path(path->path);
    SCOPED int file = pin < 0 ? pin : open_pinned(pin, O_WRONLY | O_TRUNC | O_NONBLOCK);
    error = file < 0 ? file : copy_contents(old, file);
    journal_end(&change, !error);
    return error;
}

static int bring_back(struct restorer *restorer, const struct changed_path *path,
                      const struct step *step)
{
    if (step_acts(step) && step->action == STEP_REWRITE)
        return rewrite_file(restorer, path);
    return step_acts(step) && step->action == STEP_RECREATE
               ? change_entry(restorer, path, OPERATION_CREATE, create_entry)
               : 0;
}

/* Last, since each new name changes its directory's time. */
static int restore_attributes(struct restorer *restorer, const struct changed_path *path,
                              const struct step *step)
{
    struct file_state now;
    if (!step_acts(step) || step->action == STEP_REMOVE)
        return 0;
    SCOPED int pin = pin_own_path(path->path);
    int error = pin < 0 ? pin : state_of_pin(pin, &now, NULL);
    if (error || (now.mode ^ path->before->mode) & S_IFMT)
        return error ? error : -ESTALE;
    if (same_attributes(&now, path->before) && now.modified == path->before->modified)
        return 0;
    struct pending_change change = {.operation = S_ISREG(now.mode) &&
                                                         step->action == STEP_ATTRIBUTES &&
                                                         now.modified != path->before->modified
                                                     ? OPERATION_WRITE
                                                     : OPERATION_ATTRIBUTES};
    if (!(error = begin_change(restorer, &change, path)))
        error = state_apply(pin, path->before, &path->extra);
    journal_end(&change, !error);
    return error;
}

static void take_phase(struct restorer *restorer, step_phase *phase, bool deepest_first)
{
    size_t count = restorer->changeset->count;
    for (size_t done = 0; done < count; done++) {
        size_t i = deepest_first ? count - 1 - done : done;
        const struct changed_path *path = &restorer->changeset->paths[i];
        int error = phase(restorer, path, &restorer->steps[i]);
        progress_advance(&restorer->progress);
        if (!error)
            continue;
        progress_end(&restorer->progress);
        say("cannot put back %s: %s", path_to_show(restorer->changeset, path->path),
            strerror(-error));
        restorer->steps[i].action = STEP_NONE;
        restorer->failures++;
    }
}

size_t take_steps(struct changeset *changeset, struct step *steps, const char **undo_run)
{
    struct arena *arena = changeset->arena;
    struct journal_options options = {.run = launch_new_id(arena),
                                      .roots = {changeset->roots[0], changeset->roots[1]},
                                      .command = arena_format(arena, "undo of %s", changeset->run),
                                      .undoes = changeset->run,
                                      .limit = UINT64_MAX,
                                      .lost = warn_of_loss};
    struct restorer restorer = {.changeset = changeset,
                                .steps = steps,
                                .journal = journal_new(&options, arena),
                                .name_count = changeset->count + 1,
                                .progress =
                                    progress_begin("putting back", PHASES * changeset->count)};
    restorer.names = arena_take(arena, restorer.name_count * sizeof *restorer.names);
    take_phase(&restorer, fetch_moved_bytes, false);
    if (restorer.failures == 0) {
        take_phase(&restorer, clear_the_way, true);
        take_phase(&restorer, bring_back, false);
        take_phase(&restorer, restore_attributes, true);
    }
    progress_end(&restorer.progress);
    changeset_page_out(changeset);
    struct changeset own;
    int directory = journal_directory(restorer.journal);
    if (directory >= 0 && !changeset_read(&own, directory, true, arena))
        *undo_run = options.run;
    return restorer.failures;
}
