#include "feed/calls.h"

#include <pthread.h>
#include <stdatomic.h>

#include "policy/wording.h"

enum { MOST_OF_PATH = 32 };

struct sampled_call {
    uint64_t key;
    size_t count;
    enum call_path path;
    enum action action;
    enum logged_verdict verdict;
    const char *program, *call, *target, *cause;
};

struct sample {
    struct sampled_call list[CALL_PATHS * MOST_OF_PATH];
    size_t count, of_path[CALL_PATHS];
    struct arena arena;
};

struct calls {
    atomic_size_t totals[CALL_PATHS];
    size_t posted; /* the sum of the totals then */
    pthread_mutex_t lock;
    struct sample sample;
};

struct calls *calls_new(struct arena *arena)
{
    struct calls *calls = arena_take(arena, sizeof *calls);
    pthread_mutex_init(&calls->lock, NULL);
    return calls;
}

void calls_count(struct calls *calls, enum call_path path)
{
    calls->totals[path]++;
}

static void add_call(struct sample *sample, uint64_t key, enum call_path path,
                     const struct record *record)
{
    struct arena *arena = &sample->arena;
    sample->of_path[path]++;
    sample->list[sample->count++] =
        (struct sampled_call){.key = key,
                              .count = 1,
                              .path = path,
                              .action = record->request->action,
                              .verdict = record->verdict,
                              .program = arena_copy(arena, record->program),
                              .call = arena_copy(arena, record->call),
                              .target = arena_copy(arena, record->request->resolved),
                              .cause = record->cause ? arena_copy(arena, record->cause) : NULL};
}

void calls_sample(struct calls *calls, enum call_path path, const struct record *record)
{
    const struct request *request = record->request;
    uint64_t key =
        hash_bytes(HASH_SEED + request->action, record->program, strlen(record->program));
    key = hash_bytes(key + path, request->resolved, strlen(request->resolved));
    pthread_mutex_lock(&calls->lock);
    struct sample *sample = &calls->sample;
    size_t position = 0;
    while (position < sample->count && sample->list[position].key != key)
        position++;
    if (position < sample->count)
        sample->list[position].count++;
    else if (sample->of_path[path] < MOST_OF_PATH)
        add_call(sample, key, path, record);
    pthread_mutex_unlock(&calls->lock);
}

static void add_totals(struct json *json, const size_t totals[CALL_PATHS])
{
    json_begin_object(json, "totals");
    json_count(json, "hooked", totals[CALL_HOOKED]);
    json_count(json, "escaped", totals[CALL_ROUTINE] + totals[CALL_ESCAPED] + totals[CALL_BREACH]);
    json_count(json, "routine", totals[CALL_ROUTINE]);
    json_count(json, "breaches", totals[CALL_BREACH]);
    json_end_object(json);
}

static void post_call(const struct sampled_call *call, const size_t totals[CALL_PATHS],
                      struct board *board)
{
    struct json json = board_draft(board, "call");
    json_string(&json, "program", call->program);
    json_string(&json, "call", call->call);
    json_string(&json, "action", action_names[call->action]);
    json_bytes(&json, "target", call->target);
    json_boolean(&json, "escaped", call->path != CALL_HOOKED);
    json_string(&json, "cause", call->cause);
    json_boolean(&json, "routine", call->path == CALL_ROUTINE);
    json_string(&json, "verdict", logged_verdict_names[call->verdict]);
    json_boolean(&json, "breach", call->path == CALL_BREACH);
    json_count(&json, "count", call->count);
    add_totals(&json, totals);
    board_post(board, call->path >= CALL_ESCAPED ? TOPIC_ESCAPE : TOPIC_CALL, NO_KEY);
}

void calls_post(struct calls *calls, struct board *board)
{
    size_t totals[CALL_PATHS], sum = 0;
    pthread_mutex_lock(&calls->lock);
    struct sample sample = calls->sample;
    calls->sample = (struct sample){0};
    pthread_mutex_unlock(&calls->lock);
    for (enum call_path path = 0; path < CALL_PATHS; path++) {
        totals[path] = calls->totals[path];
        sum += totals[path];
    }
    for (size_t i = 0; i < sample.count; i++)
        post_call(&sample.list[i], totals, board);
    arena_free(&sample.arena);
    if (sum == calls->posted)
        return;
    calls->posted = sum;
    struct json json = board_draft(board, "totals");
    add_totals(&json, totals);
    board_post(board, TOPIC_RUN, KEY_TOTALS);
}
