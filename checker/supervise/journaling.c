#include "supervise/journaling.h"

#include <unistd.h>

#include "base/sys.h"
#include "journal/store.h"
#include "load/locations.h"
#include "record/mask.h"
#include "util/output.h"
#include "util/quote.h"

#define DEFAULT_UNDO_LIMIT (UINT64_C(2) << 30)

enum { CHANGES_LOGGED = 200, COMMAND_WORDS = 16, WORD_SIZE = 256 };

static void tell_of_loss(const void *context, const char *path, const char *reason)
{
    const struct audit *audit = context;
    if (tally_count(audit->tallies, TALLY_UNDO_LOST, "", reason))
        say("undo cannot bring back %s: %s. The log lists any more like it", path, reason);
    struct text event = log_begin_event(audit->log, getpid(), "undo-lost");
    record_add_string(&event, "path", path);
    record_add_string(&event, "reason", reason);
    log_write(audit->log, &event);
}

/* Enough to know the run by, with credentials masked as in the log. */
static const char *describe_command(char *const *argv, struct arena *arena)
{
    char *words[COMMAND_WORDS + 1] = {0};
    for (size_t i = 0; i < COMMAND_WORDS && argv[i]; i++) {
        struct text word = text_over(words[i] = arena_take(arena, WORD_SIZE), WORD_SIZE);
        text_add_masked(&word, argv[i], i ? argv[i - 1] : NULL);
    }
    return shell_line(arena, words);
}

struct journal *journaling_start(const struct startup *startup, const struct audit *audit)
{
    const struct policy *policy = &startup->launch.policy;
    struct journal_options options = {
        .run = startup->launch.id,
        .roots = {policy->workspace, linked_repository(startup->arena, policy->workspace)},
        .excluded = policy->private_tmp,
        .command = describe_command(startup->argv, startup->arena),
        .limit =
            policy->limits[LIMIT_UNDO].text ? policy->limits[LIMIT_UNDO].value : DEFAULT_UNDO_LIMIT,
        .lost = tell_of_loss,
        .context = audit};
    return options.limit ? journal_new(&options, startup->arena) : NULL;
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

void journaling_finish(struct run_changes *result, struct journal *journal,
                       const struct audit *audit, struct arena *arena)
{
    SCOPED int directory = journal ? journal_directory(journal) : -1;
    if (directory < 0 || changeset_read(&result->changeset, directory, true, arena))
        return;
    result->changes = changes_of(&result->changeset, NULL);
    log_changes(&result->changes, audit->log);
    store_prune(arena);
}

void journaling_finish_orphan(const char *run, struct arena *arena)
{
    struct changeset changeset;
    SCOPED int directory = store_lock(store_path(arena, run), true);
    if (directory >= 0)
        changeset_read(&changeset, directory, true, arena);
}
