#include "tools/report/verify.h"

enum { HASH_DIGITS = CHAIN_HASH_SIZE - 1 };

const char *const chain_state_names[] = {"none", "intact", "unfinished", "broken"};

bool is_chain_hash(const char *string)
{
    return strspn(string, "0123456789abcdef") == HASH_DIGITS && !string[HASH_DIGITS];
}

/* Whatever follows the hashed bytes is covered by no hash, so it must be exactly as written. */
static bool hash_matches(const char *previous, const struct log_record *record)
{
    char hash[CHAIN_HASH_SIZE], buffer[2 * CHAIN_HASH_SIZE];
    size_t ending_length = strlen(CHAIN_HASH_FIELD "\"}") + HASH_DIGITS;
    if (record->line_length < ending_length)
        return false;
    size_t hashed = record->line_length - ending_length;
    chain_hash(hash, previous, record->line, hashed);
    struct text ending = TEXT_OVER(buffer);
    text_add(&ending, CHAIN_HASH_FIELD);
    text_add(&ending, hash);
    text_add(&ending, "\"}");
    return memcmp(record->line + hashed, ending.data, ending_length) == 0;
}

static void describe_disorder(struct text *fault, uint64_t expected, uint64_t found)
{
    text_add(fault,
             found > expected ? "records were removed or moved" : "a record was moved or repeated");
    text_add(fault, ": expected seq ");
    text_add_number(fault, expected, 1);
    text_add(fault, ", found ");
    text_add_number(fault, found, 1);
}

static void follow_hashed(struct chain *chain, const struct log_record *record, struct text *fault)
{
    uint64_t seq = (uint64_t)record->seq;
    if (seq != chain->next)
        describe_disorder(fault, chain->next, seq);
    else if (!hash_matches(chain->hash, record))
        text_add(fault, "the record was edited: it does not match its hash");
    else if (chain->ended)
        text_add(fault, "a record was added after the run's end");
    else if (chain->last_line && !chain->expected)
        text_add(fault, "the run's earlier records have no hash");
    chain->expected = true;
    chain->next = seq + 1;
    chain->ended |= strcmp(record->event, "end") == 0;
    memcpy(chain->hash, record->hash, CHAIN_HASH_SIZE);
}

static bool should_be_hashed(const struct log_record *record)
{
    return record->seq >= 0 || record->hash[0] ||
           (record->layer[0] && strcmp(record->layer, layer_names[LAYER_SHIM]) != 0);
}

bool chain_follow(struct chain *chain, const struct log_record *record, struct text *fault)
{
    if (record->seq >= 0 && is_chain_hash(record->hash))
        follow_hashed(chain, record, fault);
    else if ((chain->expected |= should_be_hashed(record)))
        text_add(fault, "the record was added or edited: it has no hash");
    chain->last_line = record->line_number;
    chain->broken |= fault->length > 0;
    return fault->length == 0;
}

enum chain_state chain_state(const struct chain *chain)
{
    if (chain->broken)
        return CHAIN_BROKEN;
    if (!chain->expected)
        return CHAIN_NONE;
    return chain->ended ? CHAIN_INTACT : CHAIN_UNFINISHED;
}
