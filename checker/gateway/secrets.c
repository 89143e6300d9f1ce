#include "gateway/secrets.h"

#include <openssl/evp.h>
#include <strings.h>

void add_base64(struct bytes *bytes, const void *data, size_t length)
{
    unsigned char *room = (unsigned char *)bytes_reserve(bytes, (length + 2) / 3 * 4);
    bytes_extend(bytes, (size_t)EVP_EncodeBlock(room, data, (int)length));
}

static const char *encode_after(size_t offset, const char *text)
{
    SCOPED_BYTES(shifted);
    struct bytes encoded = {0};
    bytes_add(&shifted, "..", offset);
    bytes_add_text(&shifted, text);
    add_base64(&encoded, shifted.data, shifted.length);
    return encoded.data;
}

/* The Base64 digits at either end also depend on what is around, and hold only shared bits. */
struct secret secret_make(const char *real, const char *stand_in)
{
    size_t length = strlen(real), shared = public_length(real);
    struct secret secret = {{{real, stand_in, length, shared}}};
    for (size_t offset = 0; offset < SPELLINGS - 1; offset++) {
        size_t first = (offset * 4 + 2) / 3;
        secret.spellings[1 + offset] = (struct spelling){
            encode_after(offset, real) + first, encode_after(offset, stand_in) + first,
            (offset + length) * 4 / 3 - first, (offset + shared) * 4 / 3 - first};
    }
    return secret;
}

/* Searches `seen`, so that one secret within another cannot hide it. */
static void overwrite(char *data, const struct bytes *seen, const char *from, const char *to,
                      size_t size)
{
    const char *end = seen->data + seen->length;
    for (const char *at = seen->data; size && (at = memmem(at, (size_t)(end - at), from, size));
         at++)
        memcpy(data + (at - seen->data), to, size);
}

static void insert(const struct secrets *secrets, char *data, size_t length)
{
    SCOPED_BYTES(seen);
    bytes_add(&seen, data, length);
    for (uint64_t left = secrets->inserted; left; left &= left - 1) {
        const struct spelling *plain = secrets->all[__builtin_ctzll(left)].spellings;
        overwrite(data, &seen, plain->stand_in, plain->real, plain->length);
    }
}

void secrets_insert(const struct secrets *secrets, char *value)
{
    insert(secrets, value, strlen(value));
}

void secrets_insert_basic(const struct secrets *secrets, char *value)
{
    SCOPED_BYTES(decoded);
    SCOPED_BYTES(encoded);
    if (strncasecmp(value, "Basic ", strlen("Basic ")) != 0)
        return;
    char *token = value + strlen("Basic");
    token += strspn(token, " ");
    size_t length = strlen(token);
    int size = EVP_DecodeBlock((unsigned char *)bytes_reserve(&decoded, length),
                               (unsigned char *)token, (int)length);
    if (size < 3)
        return;
    bytes_extend(&decoded, (size_t)size - ends_with(token, "=") - ends_with(token, "=="));
    add_base64(&encoded, decoded.data, decoded.length);
    if (strcmp(encoded.data, token) != 0)
        return;
    insert(secrets, decoded.data, decoded.length);
    EVP_EncodeBlock((unsigned char *)token, (unsigned char *)decoded.data, (int)decoded.length);
}

/* The length of the longest end of `seen` that starts as the secret does, and could go on. */
static size_t unfinished_length(const struct spelling *spelling, const struct bytes *seen)
{
    size_t longest = 0;
    for (size_t tail = 1; tail < spelling->length && tail <= seen->length; tail++) {
        const char *start = seen->data + seen->length - tail;
        if ((unsigned char)*start < ' ')
            break;
        if (memcmp(start, spelling->stand_in, tail < spelling->shared ? tail : spelling->shared) ==
            0)
            longest = tail;
    }
    return longest;
}

void secrets_filter(const struct secrets *secrets, struct held *held, const char *data,
                    size_t length, bool last, struct bytes *out)
{
    size_t kept = 0;
    bytes_add(&held->seen, data, length);
    bytes_add(&held->clean, data, length);
    for (uint64_t left = secrets->removed; left; left &= left - 1) {
        const struct spelling *spellings = secrets->all[__builtin_ctzll(left)].spellings;
        for (const struct spelling *each = spellings; each < spellings + SPELLINGS; each++) {
            overwrite(held->clean.data, &held->seen, each->real, each->stand_in, each->length);
            size_t unfinished = last ? 0 : unfinished_length(each, &held->seen);
            kept = unfinished > kept ? unfinished : kept;
        }
    }
    size_t ready = held->seen.length - kept;
    bytes_add(out, held->clean.data, ready);
    bytes_drop(&held->seen, ready);
    bytes_drop(&held->clean, ready);
}

void secrets_remove(const struct secrets *secrets, char *data, size_t length)
{
    struct held held = {0};
    SCOPED_BYTES(clean);
    secrets_filter(secrets, &held, data, length, true, &clean);
    memcpy(data, clean.data, length);
}

void held_free(struct held *held)
{
    bytes_free(&held->seen);
    bytes_free(&held->clean);
}
