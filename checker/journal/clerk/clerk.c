#include "journal/clerk/clerk.h"

#include <limits.h>
#include <pthread.h>

#include "base/directories.h"
#include "base/text.h"
#include "journal/clerk/command_line.h"
#include "journal/clerk/steps.h"
#include "journal/excludes.h"
#include "journal/hash.h"
#include "journal/ignore.h"
#include "journal/refs.h"
#include "path/names.h"
#include "util/format.h"

struct clerk {
    const char *path;
    const struct policy *policy;
    pthread_mutex_t steps_lock;
    struct step_counter *steps;
    struct ignores first_ignores, present_ignores;
    uint64_t edition; /* of the latter */
};

struct clerk *clerk_new(const struct clerk_options *options, struct arena *arena)
{
    struct clerk *clerk = arena_take(arena, sizeof *clerk);
    const char *excludes = users_excludes(arena);
    *clerk = (struct clerk){.path = options->path,
                            .policy = options->policy,
                            .steps_lock = PTHREAD_MUTEX_INITIALIZER,
                            .steps = step_counter_new(options, arena),
                            .first_ignores.users_excludes = excludes,
                            .present_ignores.users_excludes = excludes};
    return clerk;
}

void clerk_forget(struct clerk *clerk)
{
    ignores_forget(&clerk->first_ignores);
    ignores_forget(&clerk->present_ignores);
}

static struct ignores *ignores_of(struct clerk *clerk, uint64_t edition)
{
    if (edition == 0)
        return &clerk->first_ignores;
    if (edition != clerk->edition)
        ignores_forget(&clerk->present_ignores);
    clerk->edition = edition;
    return &clerk->present_ignores;
}

static struct journal_reply judge_ignored(struct clerk *clerk, const struct journal_query *query,
                                          struct arena *arena)
{
    const struct query_facts *facts = &query->facts;
    const char *path = query->path;
    if (facts->root_length == 0 || facts->root_length >= strlen(path))
        return (struct journal_reply){0};
    struct ignores *ignores = ignores_of(clerk, facts->edition);
    const char *root = strndupa(path, facts->root_length);
    size_t indexes_read = ignores->indexes_read;
    bool ignored = is_ignored(ignores, root, path, facts->traits & TRAIT_DIRECTORY);
    return (struct journal_reply){.facts.number = ignored,
                                  .facts.betters_screens = ignores->indexes_read > indexes_read,
                                  .text = ignores_screen(ignores, root, path, arena)};
}

/* The index's lock stands for HEAD, since a commit or a switch of branches takes it first. */
static struct contents ref_behind(const char *lock, struct arena *arena)
{
    if (!ends_with(lock, ".lock"))
        return (struct contents){0};
    const char *path = arena_format(arena, "%.*s", (int)(strlen(lock) - strlen(".lock")), lock),
               *value = NULL;
    if (ref_name(path))
        value = strstr(path, "/logs/refs/") ? NULL : ref_value(path, arena);
    else if (ends_with(path, "/index") ||
             (ends_with(path, "/HEAD") && !ends_with(path, "/logs/HEAD")))
        value = head_value(path = join_path(arena, directory_of(arena, path), "HEAD"), arena);
    if (!value)
        return (struct contents){0};
    return (struct contents){.data = arena_format(arena, "%s%c%s", path, '\0', value),
                             .length = strlen(path) + 1 + strlen(value)};
}

struct checkout_step clerk_find_checkout(struct clerk *clerk_or_null, const struct policy *policy,
                                         pid_t subreaper, pid_t process)
{
    struct commands commands = {.policy = policy, .subreaper = subreaper};
    const struct process *checkout = checkout_of(&commands, process);
    struct checkout_step found = {checkout ? checkout->pid : 0, 0};
    if (checkout && clerk_or_null) {
        pthread_mutex_lock(&clerk_or_null->steps_lock);
        found.step = step_of_command(clerk_or_null->steps, checkout);
        pthread_mutex_unlock(&clerk_or_null->steps_lock);
    }
    return found;
}

struct journal_reply clerk_reply(struct clerk *clerk, const struct journal_query *query,
                                 struct arena *arena)
{
    struct journal_reply reply = {0};
    bool has_path =
        query->path && query->path[0] == '/' && strlen(query->path) < PATH_MAX + PATH_MAX;
    switch (query->facts.kind) {
    case CLERK_DIRECTORY:
        reply.facts.number = make_directories(clerk->path);
        break;
    case CLERK_STEP:
    case CLERK_CHECKPOINT:
    case CLERK_END_STEP:
        pthread_mutex_lock(&clerk->steps_lock);
        reply = count_steps(clerk->steps, &query->facts, arena);
        pthread_mutex_unlock(&clerk->steps_lock);
        break;
    case CLERK_COMMAND:
        if (query->argv)
            reply.text = contents_of_text(describe_command(clerk->policy, query->argv, arena));
        break;
    case CLERK_IGNORED:
        return has_path ? judge_ignored(clerk, query, arena) : reply;
    case CLERK_REF:
        if (has_path)
            reply.text = ref_behind(query->path, arena);
        break;
    case CLERK_INDEX:
        reply.facts.number = query->file ? (int64_t)hash_of_index(*query->file) : 0;
        break;
    default:
        break;
    }
    return reply;
}
