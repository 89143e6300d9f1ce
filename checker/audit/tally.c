#include "audit/tally.h"

#include <pthread.h>

#include "policy/wording.h"

enum { MOST_ENTRIES = 512, CHAINS = 1024, ARGUMENTS_KEPT = 16, ARGUMENT_BYTES = 256 };

struct tallies {
    pthread_mutex_t lock;
    struct tally kinds[TALLY_KINDS];
    struct tally_entry *chains[CHAINS];
    struct arena arena;
};

struct tallies *tallies_new(struct arena *arena)
{
    struct tallies *tallies = arena_take(arena, sizeof *tallies);
    pthread_mutex_init(&tallies->lock, NULL);
    return tallies;
}

static uint64_t add_to_key(uint64_t key, const char *text)
{
    return text ? hash_bytes(key, text, strlen(text) + 1) : key;
}

static const char *keep(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text) : NULL;
}

/* Enough for the summary to match a `command` rule again. */
static char **keep_argv(struct arena *arena, char *const *argv)
{
    char **kept = arena_take(arena, (ARGUMENTS_KEPT + 1) * sizeof *kept);
    for (size_t i = 0; i < ARGUMENTS_KEPT && argv[i]; i++) {
        size_t length = strnlen(argv[i], ARGUMENT_BYTES);
        kept[i] = memcpy(arena_take(arena, length + 1), argv[i], length);
    }
    return kept;
}

struct request request_copy(const struct request *request, struct arena *arena)
{
    struct request copy = {.action = request->action,
                           .requested = keep(arena, request->requested),
                           .resolved = keep(arena, request->resolved),
                           .verdict = request->verdict,
                           .host = keep(arena, request->host),
                           .argv = request->argv ? keep_argv(arena, request->argv) : NULL};
    copy.verdict.reason = keep(arena, request->verdict.reason);
    return copy;
}

/* Counts a call. Returns its entry only if that is new. */
static struct tally_entry *count(struct tallies *tallies, enum tally_kind kind, uint64_t key,
                                 const char *program, const char *note)
{
    struct tally *tally = &tallies->kinds[kind];
    struct tally_entry **chain = &tallies->chains[key % CHAINS], *entry = *chain;
    tally->total++;
    while (entry && entry->key != key)
        entry = entry->next_in_chain;
    if (entry) {
        entry->count++;
        entry->by_others |= strcmp(entry->program, program) != 0;
    }
    if (entry || tally->entries == MOST_ENTRIES)
        return NULL;
    entry = arena_take(&tallies->arena, sizeof *entry);
    *entry = (struct tally_entry){.next_in_chain = *chain,
                                  .key = key,
                                  .count = 1,
                                  .program = keep(&tallies->arena, program),
                                  .note = keep(&tallies->arena, note)};
    *(tally->last ? &tally->last->next : &tally->first) = entry;
    tally->entries++;
    tally->last = entry;
    *chain = entry;
    return entry;
}

void tally_request(struct tallies *tallies, const struct record *record)
{
    const struct request *request = record->request;
    enum tally_kind kind = record->verdict == LOGGED_BREACH ? TALLY_BREACH : TALLY_DENIAL;
    uint64_t key =
        add_to_key(add_to_key(HASH_SEED + kind, action_names[request->action]), request->resolved);
    pthread_mutex_lock(&tallies->lock);
    struct tally_entry *entry = count(tallies, kind, key, record->program, record->cause);
    if (entry)
        entry->request = request_copy(request, &tallies->arena);
    pthread_mutex_unlock(&tallies->lock);
}

bool tally_count(struct tallies *tallies, enum tally_kind kind, const char *program,
                 const char *note)
{
    uint64_t key = add_to_key(add_to_key(HASH_SEED + kind, program), note);
    pthread_mutex_lock(&tallies->lock);
    bool first = count(tallies, kind, key, program, note) != NULL;
    pthread_mutex_unlock(&tallies->lock);
    return first;
}

const struct tally *tally_finish(struct tallies *tallies)
{
    pthread_mutex_lock(&tallies->lock);
    return tallies->kinds;
}
