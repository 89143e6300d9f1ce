#include "observe/breaches.h"

#include <pthread.h>
#include <stdatomic.h>

#include "policy/wording.h"
#include "util/output.h"

/* A home directory's own entries, such as .ssh and .cache, lie three deep and stay apart. */
enum { MOST_GROUPS = 256, GROUPS_SHOWN = 12, EXAMPLES = 3, AREA_DEPTH = 3 };

struct example {
    const char *target;
    size_t calls;
};

struct group {
    uint64_t key;
    const char *program, *cause;
    int error;
    struct request first;
    struct example examples[EXAMPLES];
    size_t other_calls;
    size_t shared; /* the length of the directory that holds all its paths, with the slash */
};

struct breaches {
    atomic_size_t total, attempted;
    pthread_mutex_t lock; /* over the rest */
    struct arena arena;
    bool finished;
    size_t count;
    struct group groups[MOST_GROUPS];
};

struct breaches *breaches_new(struct arena *arena)
{
    struct breaches *breaches = arena_take(arena, sizeof *breaches);
    pthread_mutex_init(&breaches->lock, NULL);
    return breaches;
}

/* The length of the directory that both lie in, within the first `limit` bytes; 0 for no path. */
static size_t shared_directory(const char *a, const char *b, size_t limit)
{
    size_t length = 0;
    for (size_t i = 0; a[0] == '/' && i < limit && a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

static size_t area_length(const char *path)
{
    size_t length = 0;
    for (size_t i = 0, depth = 0; path[0] == '/' && path[i] && depth <= AREA_DEPTH; i++) {
        depth += path[i] == '/';
        length = path[i] == '/' ? i + 1 : length;
    }
    return length;
}

static uint64_t key_of(const struct record *record)
{
    const struct request *request = record->request;
    const char *reason = request->verdict.rule ? "" : request->verdict.reason;
    uintptr_t facts[] = {request->action, (uintptr_t)request->verdict.rule,
                         (uintptr_t)record->cause, (uintptr_t)record->error};
    uint64_t key = hash_bytes(HASH_SEED, facts, sizeof facts);
    key = hash_bytes(key, record->program, strlen(record->program) + 1);
    key = hash_bytes(key, reason, strlen(reason) + 1);
    return hash_bytes(key, request->resolved, area_length(request->resolved));
}

static struct group *group_for(struct breaches *breaches, const struct record *record)
{
    const struct request *request = record->request;
    struct arena *arena = &breaches->arena;
    uint64_t key = key_of(record);
    for (size_t i = 0; i < breaches->count; i++)
        if (breaches->groups[i].key == key)
            return &breaches->groups[i];
    if (breaches->count == MOST_GROUPS)
        return NULL;
    struct group *group = &breaches->groups[breaches->count++];
    *group =
        (struct group){.key = key,
                       .program = arena_copy(arena, record->program),
                       .cause = record->cause,
                       .error = record->error,
                       .first = {.action = request->action,
                                 .resolved = arena_copy(arena, request->resolved),
                                 .verdict = request->verdict,
                                 .host = request->host ? arena_copy(arena, request->host) : NULL},
                       .shared = SIZE_MAX};
    if (request->verdict.reason)
        group->first.verdict.reason = arena_copy(arena, request->verdict.reason);
    return group;
}

static void add_target(struct group *group, const char *target, struct arena *arena)
{
    group->shared = shared_directory(group->first.resolved, target, group->shared);
    for (struct example *example = group->examples; example < group->examples + EXAMPLES;
         example++) {
        if (!example->target)
            example->target = arena_copy(arena, target);
        if (strcmp(example->target, target) == 0) {
            example->calls++;
            return;
        }
    }
    group->other_calls++;
}

void breaches_add(struct breaches *breaches, const struct record *record)
{
    pthread_mutex_lock(&breaches->lock);
    struct group *group = breaches->finished ? NULL : group_for(breaches, record);
    if (group)
        add_target(group, record->request->resolved, &breaches->arena);
    pthread_mutex_unlock(&breaches->lock);
    breaches->total++;
    breaches->attempted += record->error != 0;
}

size_t breaches_attempted(const struct breaches *breaches)
{
    return breaches->attempted;
}

static void print_example(FILE *out, const struct group *group, const struct example *example)
{
    fprintf(out, "  %s %s ", group->error ? "attempted" : "BREACH",
            action_names[group->first.action]);
    print_visible(out, example->target);
    fputs(" by ", out);
    print_visible(out, last_component(group->program));
    fprintf(out, " (%s)", group->cause ? group->cause : "a hook let it through");
    if (example->calls > 1)
        fprintf(out, ", %zu times", example->calls);
    fputc('\n', out);
}

/* Returns how many calls it accounted for. */
static size_t print_group(FILE *out, const struct group *group, const struct policy *policy)
{
    size_t calls = group->other_calls;
    for (size_t i = 0; i < EXAMPLES && group->examples[i].target; i++) {
        print_example(out, group, &group->examples[i]);
        calls += group->examples[i].calls;
    }
    if (group->other_calls > 0) {
        fprintf(out, "    and %zu more%s", group->other_calls, group->shared ? " under " : "");
        print_visible(out, strndupa(group->first.resolved, group->shared));
        fputc('\n', out);
    }
    char buffer[REASON_SIZE];
    struct text reason = TEXT_OVER(buffer);
    text_add_reason(&reason, policy, &group->first.verdict);
    fprintf(out, "    rule: %s\n", buffer);
    if (group->error)
        fprintf(out, "    no hook stopped it, but the kernel refuses it: %s\n",
                strerror(group->error));
    return calls;
}

void breaches_print(FILE *out, struct breaches *breaches, const struct policy *policy,
                    breach_advisor *advise, void *context)
{
    size_t shown = 0, calls = 0;
    pthread_mutex_lock(&breaches->lock);
    breaches->finished = true;
    pthread_mutex_unlock(&breaches->lock);
    for (int attempts = 0; attempts <= 1; attempts++) {
        for (size_t i = 0; i < breaches->count; i++) {
            const struct group *group = &breaches->groups[i];
            if ((group->error != 0) != attempts || shown++ >= GROUPS_SHOWN)
                continue;
            calls += print_group(out, group, policy);
            advise(context, &group->first);
        }
    }
    if (calls < breaches->total)
        fprintf(out, "  and %zu more; see `agentguard report`\n", breaches->total - calls);
}
