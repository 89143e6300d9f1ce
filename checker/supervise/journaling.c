#include "supervise/journaling.h"

#include <unistd.h>

#include "base/sys.h"
#include "journal/reach.h"
#include "journal/store.h"
#include "policy/decide.h"
#include "util/output.h"

#define DEFAULT_UNDO_LIMIT (UINT64_C(2) << 30)

enum { CHANGES_LOGGED = 200 };

struct journaling {
    const struct supervisor *supervisor;
    struct reach reach;
};

static void tell_of_loss(const void *context, const char *path, const char *reason)
{
    const struct audit *audit = ((const struct journaling *)context)->supervisor->audit;
    if (tally_count(audit->tallies, TALLY_UNDO_LOST, "", reason))
        say("undo cannot bring back %s: %s. The log lists any more like it", path, reason);
    struct text event = log_begin_event(audit->log, getpid(), "undo-lost");
    record_add_string(&event, "path", path);
    record_add_string(&event, "reason", reason);
    log_write(audit->log, &event);
}

static size_t root_length(const void *context, const char *path)
{
    const struct journaling *journaling = context;
    return reach_root_length(&journaling->reach, journaling->supervisor->policy, path);
}

static bool is_hidden(const void *context, const char *path)
{
    const struct journaling *journaling = context;
    return decide_path(journaling->supervisor->policy, ACTION_READ, path).answer == ANSWER_DENY;
}

struct journal *journaling_start(const struct startup *startup, const struct supervisor *supervisor)
{
    const struct policy *policy = &startup->launch.policy;
    struct journaling *journaling = arena_take(startup->arena, sizeof *journaling);
    struct journal_options options = {.run = startup->launch.id,
                                      .workspace = policy->workspace,
                                      .command = describe_command(startup->argv, startup->arena),
                                      .limit = policy->limits[LIMIT_UNDO].text
                                                   ? policy->limits[LIMIT_UNDO].value
                                                   : DEFAULT_UNDO_LIMIT,
                                      .root_length = root_length,
                                      .is_hidden = is_hidden,
                                      .lost = tell_of_loss,
                                      .context = journaling};
    if (!options.limit) {
        struct text event = log_begin_event(supervisor->audit->log, getpid(), "undo-off");
        log_write(supervisor->audit->log, &event);
        return NULL;
    }
    *journaling = (struct journaling){supervisor, reach_of(policy, startup->arena)};
    return journal_new(&options, startup->arena);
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

void journaling_finish(struct run_changes *result, const struct supervisor *supervisor,
                       struct arena *arena)
{
    SCOPED int directory = supervisor->journal ? journal_close(supervisor->journal) : -1;
    if (directory < 0 || !changeset_open(&result->changeset, supervisor->launch->id, arena) ||
        changeset_read(&result->changeset, directory, false))
        return;
    struct ending ending = journal_ending(supervisor->journal);
    if (journal_was_undone(supervisor->journal))
        pass_over_reverted(&result->changeset);
    result->changes = changes_of(&result->changeset, NULL);
    ending.changes = result->changes.count;
    ending_write(directory, ending);
    log_changes(&result->changes, supervisor->audit->log);
    store_prune(arena);
}

void journaling_finish_orphan(const char *run, struct arena *arena)
{
    const char *path = store_path(arena, run);
    SCOPED int directory = store_lock(path, true);
    if (directory >= 0 && !ending_read(path, arena).finished)
        journal_close_orphan(directory);
}
