/* SHA-256, by nettle, which uses the processor's instructions for it. */
#pragma once

#include <nettle/sha2.h>

#include "base/text.h"

enum { DIGEST_TEXT_SIZE = 2 * SHA256_DIGEST_SIZE + 1 };

struct digest {
    struct sha256_ctx context;
};

static inline void digest_begin(struct digest *digest)
{
    sha256_init(&digest->context);
}

static inline void digest_add(struct digest *digest, const char *bytes, size_t length)
{
    sha256_update(&digest->context, length, (const uint8_t *)bytes);
}

static inline void digest_end(struct digest *digest, char hex[DIGEST_TEXT_SIZE])
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    struct text text = text_over(hex, DIGEST_TEXT_SIZE);
    sha256_digest(&digest->context, sizeof bytes, bytes);
    text_add_hex(&text, bytes, sizeof bytes);
}
