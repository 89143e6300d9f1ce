#include "tools/watch/steps.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "feed/line.h"
#include "journal/store.h"
#include "load/locations.h"
#include "tools/undo/steps.h"

enum {
    MOST_STEPS = 1000,
    MOST_CHANGES = 8,
    /* Readings begin so far apart, and so many times the last one's length. */
    CHANGED_MS = 200,
    CHANGED_LENGTHS = 4,
    UNSETTLED_MS = 600,
    UNSETTLED_LENGTHS = 20,
};

struct steps_told {
    struct told_step {
        size_t number;
        uint64_t hash;
    } steps[MOST_STEPS];
    bool is_unsettled; /* a file is open, and changes with no word in the journal */
};

static void tell_of_step(struct told_step *told, const struct changeset *changeset, size_t number,
                         const struct changes *changes, struct text line)
{
    const struct step *step = &changeset->steps[number];
    bool is_listed = step_is_listed(step, changes);
    if (!is_listed && told->number != number)
        return;
    struct json json = line_begin(&line, changeset->run, "step", step->began);
    json_count(&json, "step", number);
    json_boolean(&json, "listed", is_listed);
    json_step(&json, step, changes, MOST_CHANGES);
    json_end_document(&json);
    uint64_t hash = hash_bytes(HASH_SEED, line.data, line.length);
    if (hash != told->hash && !line.overflowed &&
        sys_write_all(STDOUT_FILENO, line.data, line.length) == 0)
        *told = (struct told_step){number, hash};
}

static bool has_unsettled_change(const struct mapping *journal)
{
    struct journal_entry entry;
    for (size_t at = 0; entry_read(journal->bytes, journal->size, &at, &entry);)
        if (entry.kind == ENTRY_AFTER && entry.flags & (FLAG_UNSETTLED | FLAG_OPEN))
            return true;
    return false;
}

/* The run is not held, since a watcher must not slow it. The next reading mends a torn one. */
static void tell_of_steps(struct steps_told *told, const char *run)
{
    struct arena arena = {0};
    struct changeset changeset;
    int directory = sys_open(AT_FDCWD, store_path(&arena, run), O_RDONLY | O_DIRECTORY, 0);
    told->is_unsettled = true;
    if (!changeset_open(&changeset, run, &arena))
        return;
    bool was_unsettled = has_unsettled_change(&changeset.mapping);
    if (changeset_read(&changeset, directory, false))
        return;
    mark_undone(&changeset);
    const struct changes *changes = changes_by_step(&changeset);
    char *buffer = arena_take(&arena, EVENT_LINE_SIZE);
    size_t count = changeset.step_count;
    for (size_t number = count > MOST_STEPS ? count - MOST_STEPS + 1 : 1; number <= count; number++)
        tell_of_step(&told->steps[number % MOST_STEPS], &changeset, number, &changes[number],
                     text_over(buffer, EVENT_LINE_SIZE));
    told->is_unsettled = was_unsettled;
}

static uint64_t add_to_mark(uint64_t mark, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    mark = hash_bytes(mark, &status.st_size, sizeof status.st_size);
    return hash_bytes(mark, &status.st_mtim, sizeof status.st_mtim);
}

/* Changes with the run's journal, and with any later one, which may be an undo's. 0 with none. */
static uint64_t mark_of(const char *run)
{
    struct arena arena = {0};
    const char *journal = join_path(&arena, store_path(&arena, run), JOURNAL_FILE);
    uint64_t mark = access(journal, F_OK) == 0 ? add_to_mark(HASH_SEED, journal) : 0;
    for (const char **other = mark ? store_runs(&arena) : NULL; other && *other; other++)
        if (strcmp(*other, run) > 0)
            mark = add_to_mark(mark, store_path(&arena, *other));
    arena_free(&arena);
    return mark;
}

static bool start_reading(struct step_follower *follower, const char *run)
{
    int ends[2];
    if (!follower->told) {
        void *shared = mmap(NULL, sizeof *follower->told, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        follower->told = shared == MAP_FAILED ? NULL : shared;
    }
    if (!follower->told || pipe2(ends, O_CLOEXEC) < 0)
        return false;
    fflush(stdout); /* or the child has a copy of what waits there */
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        tell_of_steps(follower->told, run);
        _exit(0);
    }
    sys_close(ends[1]);
    if (child < 0) {
        sys_close(ends[0]);
        return false;
    }
    follower->child = child;
    follower->lines = (struct line_source){.fd = ends[0]};
    follower->began = milliseconds_now();
    return true;
}

void steps_follow(struct step_follower *follower, const char *run, bool last)
{
    int64_t waited = last ? INT64_MAX : milliseconds_now() - follower->began;
    if (follower->child || waited < MAX(CHANGED_MS, CHANGED_LENGTHS * follower->took))
        return;
    uint64_t mark = mark_of(run);
    bool may_differ = follower->told && follower->told->is_unsettled &&
                      waited >= MAX(UNSETTLED_MS, UNSETTLED_LENGTHS * follower->took);
    if (mark && (mark != follower->mark || may_differ) && start_reading(follower, run))
        follower->mark = mark;
}

void steps_end_reading(struct step_follower *follower)
{
    waitpid(follower->child, NULL, 0);
    follower->child = 0;
    follower->took = milliseconds_now() - follower->began;
}

void steps_forget(struct step_follower *follower)
{
    if (follower->told)
        munmap(follower->told, sizeof *follower->told);
}
