#include "audit/chain.h"

void chain_hash(char hash[CHAIN_HASH_SIZE], const char *previous, const char *record, size_t length)
{
    struct digest digest;
    digest_begin(&digest);
    digest_add(&digest, previous, strlen(previous));
    digest_add(&digest, record, length);
    digest_end(&digest, hash);
}
