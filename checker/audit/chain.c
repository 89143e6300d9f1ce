#include "audit/chain.h"

#include <string.h>

void chain_hash(char hash[CHAIN_HASH_SIZE], const char *previous, const char *record, size_t length)
{
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)previous, strlen(previous));
    SHA256Update(&context, (const uint8_t *)record, length);
    SHA256End(&context, hash);
}
