#include "supervise/journaling.h"

#include <unistd.h>

#include "base/sys.h"
#include "git/repository.h"
#include "journal/clerk/command_line.h"
#include "journal/store.h"
#include "journal/write/journal.h"
#include "load/locations.h"

#define DEFAULT_UNDO_LIMIT (UINT64_C(2) << 30)

enum { CHANGES_LOGGED = 200 };

static struct reach reach_of(const struct policy *policy, struct arena *arena)
{
    struct git_repository around;
    const char *repository = linked_repository(arena, policy->workspace);
    if (!repository && git_repository_around(&around, policy->workspace, arena) &&
        !path_within(around.common, policy->workspace))
        repository = around.common;
    return (struct reach){repository, real_path(arena, state_directory(arena))};
}

struct journal_setup journaling_plan(const struct startup *startup, struct log *log)
{
    const struct policy *policy = &startup->launch.policy;
    const struct amount *limit = &policy->limits[LIMIT_UNDO];
    struct arena *arena = startup->arena;
    if (limit->text && limit->value == 0) {
        struct text event = log_begin_event(log, getpid(), "undo-off");
        log_write(log, &event);
        return (struct journal_setup){0};
    }
    return (struct journal_setup){.limit = limit->text ? limit->value : DEFAULT_UNDO_LIMIT,
                                  .path = store_path(arena, startup->launch.id),
                                  .command = describe_command(policy, startup->argv, arena),
                                  .reach = reach_of(policy, arena)};
}

static void log_changes(const struct changes *changes, struct log *log)
{
    for (size_t i = 0; i < changes->count && i < CHANGES_LOGGED; i++) {
        struct text event = log_begin_event(log, getpid(), "changed");
        record_add_string(&event, "path", changes->paths[i]->path);
        record_add_string(&event, "change", effect_words[changes->paths[i]->effect]);
        log_write(log, &event);
    }
    if (changes->count <= CHANGES_LOGGED)
        return;
    struct text event = log_begin_event(log, getpid(), "changed-more");
    record_add_number(&event, "count", changes->count - CHANGES_LOGGED);
    log_write(log, &event);
}

void journaling_finish(struct run_changes *result, const struct monitor *monitor,
                       const struct receipt *receipt, int journal)
{
    struct arena *arena = monitor->startup->arena;
    SCOPED int directory = journal;
    if (directory < 0 || !changeset_open(&result->changeset, monitor->startup->launch.id, arena) ||
        changeset_read(&result->changeset, directory, false))
        return;
    struct ending ending = receipt->ending;
    if (receipt->was_undone)
        pass_over_reverted(&result->changeset);
    result->changes = changes_of(&result->changeset, NULL);
    ending.changes = result->changes.count;
    ending_write(directory, ending);
    log_changes(&result->changes, monitor->audit.log);
    store_prune(arena);
}

void journaling_finish_orphan(const char *run, struct arena *arena)
{
    const char *path = store_path(arena, run);
    SCOPED int directory = store_lock(path, true);
    if (directory >= 0 && !ending_read(path, arena).finished)
        journal_close_orphan(directory);
}
