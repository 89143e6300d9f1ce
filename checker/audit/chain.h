/* The hash chain. docs/log.md says how to check it without agentguard. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include <sha2.h>

#define CHAIN_HASH_FIELD ",\"hash\":\""

enum { CHAIN_HASH_SIZE = SHA256_DIGEST_STRING_LENGTH };

/* `previous` is "" for a run's first record. `record` stops just before CHAIN_HASH_FIELD. */
void chain_hash(char hash[CHAIN_HASH_SIZE], const char *previous, const char *record,
                size_t length);
