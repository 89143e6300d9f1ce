/* Follows one run's hash chain, a record at a time. */
#pragma once

#include "audit/chain.h"
#include "tools/report/reader.h"

enum chain_state { CHAIN_NONE, CHAIN_INTACT, CHAIN_UNFINISHED, CHAIN_BROKEN };
extern const char *const chain_state_names[];

struct chain {
    bool expected; /* the run has a hashed record, or began in a layer that hashes */
    bool ended, broken;
    uint64_t next;
    size_t last_line;
    char hash[CHAIN_HASH_SIZE];
};

/* False if the record breaks the chain, and `fault` then says how. Checking resumes after it. */
bool chain_follow(struct chain *chain, const struct log_record *record, struct text *fault);

enum chain_state chain_state(const struct chain *chain);

bool is_chain_hash(const char *string);
