#include "watch/tally.h"

#include <pthread.h>

enum { MOST_ENTRIES = 512, CHAINS = 1024, ARGUMENTS_KEPT = 16, ARGUMENT_BYTES = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tally tallies[TALLY_KINDS];
static struct tally_entry *chains[CHAINS];
static struct arena arena;

static uint64_t add_to_key(uint64_t key, const char *text)
{
    return text ? hash_bytes(key, text, strlen(text) + 1) : key;
}

static const char *keep(const char *text)
{
    return text ? arena_copy(&arena, text) : NULL;
}

/* Enough for the summary to match a `command` rule again. */
static char **keep_argv(char *const *argv)
{
    char **kept = arena_take(&arena, (ARGUMENTS_KEPT + 1) * sizeof *kept);
    for (size_t i = 0; i < ARGUMENTS_KEPT && argv[i]; i++) {
        size_t length = strnlen(argv[i], ARGUMENT_BYTES);
        kept[i] = memcpy(arena_take(&arena, length + 1), argv[i], length);
    }
    return kept;
}

/* Counts a call. Returns its entry only if that is new. */
static struct tally_entry *count(enum tally_kind kind, uint64_t key, const char *program,
                                 const char *note)
{
    struct tally *tally = &tallies[kind];
    struct tally_entry **chain = &chains[key % CHAINS], *entry = *chain;
    tally->total++;
    while (entry && entry->key != key)
        entry = entry->next_in_chain;
    if (entry) {
        entry->count++;
        entry->by_others |= strcmp(entry->program, program) != 0;
    }
    if (entry || tally->entries == MOST_ENTRIES)
        return NULL;
    entry = arena_take(&arena, sizeof *entry);
    *entry = (struct tally_entry){.next_in_chain = *chain,
                                  .key = key,
                                  .count = 1,
                                  .program = keep(program),
                                  .note = keep(note)};
    *(tally->last ? &tally->last->next : &tally->first) = entry;
    tally->entries++;
    return *chain = tally->last = entry;
}

bool tally_request(const struct record *record)
{
    const struct finding *finding = record->finding;
    enum tally_kind kind = record->outcome == OUTCOME_BREACH ? TALLY_BREACH : TALLY_DENIAL;
    uint64_t key =
        add_to_key(add_to_key(HASH_SEED + kind, action_names[finding->action]), finding->resolved);
    pthread_mutex_lock(&lock);
    struct tally_entry *entry = count(kind, key, record->program, record->cause);
    if (entry) {
        entry->finding = (struct finding){.action = finding->action,
                                          .resolved = keep(finding->resolved),
                                          .verdict = finding->verdict,
                                          .host = keep(finding->host),
                                          .argv = finding->argv ? keep_argv(finding->argv) : NULL};
        entry->finding.verdict.reason = keep(finding->verdict.reason);
    }
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

bool tally_count(enum tally_kind kind, const char *program, const char *note)
{
    uint64_t key = add_to_key(add_to_key(HASH_SEED + kind, program), note);
    pthread_mutex_lock(&lock);
    bool first = count(kind, key, program, note) != NULL;
    pthread_mutex_unlock(&lock);
    return first;
}

const struct tally *tally_finish(void)
{
    pthread_mutex_lock(&lock);
    return tallies;
}
