/* The hash chain. docs/log.md says how to check it without agentguard. */
#pragma once

#include "util/digest.h"

#define CHAIN_HASH_FIELD ",\"hash\":\""

enum { CHAIN_HASH_SIZE = DIGEST_TEXT_SIZE };

/* `previous` is "" for a run's first record. `record` stops just before CHAIN_HASH_FIELD. */
void chain_hash(char hash[CHAIN_HASH_SIZE], const char *previous, const char *record,
                size_t length);
