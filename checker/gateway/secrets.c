#include "gateway/secrets.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <strings.h>

#include "base/sys.h"

void secrets_choose(struct secrets *secrets, const struct secret *all, uint32_t chosen)
{
    for (size_t i = 0; i < MOST_SECRETS; i++)
        if (chosen >> i & 1 && all[i].real)
            secrets->list[secrets->own++] = all[i];
    secrets->count = secrets->own;
}

void secrets_free(struct secrets *secrets)
{
    for (size_t i = secrets->own; i < secrets->count; i++) {
        free(secrets->list[i].real);
        free(secrets->list[i].stand_in);
    }
}

static void replace(char *data, size_t length, const char *from, const char *to, size_t size)
{
    for (char *at = data; (at = memmem(at, length - (size_t)(at - data), from, size));)
        at = mempcpy(at, to, size);
}

void add_base64(struct bytes *bytes, const void *data, size_t length)
{
    unsigned char group[5];
    for (size_t done = 0; done < length; done += 3)
        bytes_add(bytes, group,
                  (size_t)EVP_EncodeBlock(group, (const unsigned char *)data + done,
                                          length - done < 3 ? (int)(length - done) : 3));
}

/* Returns how many bytes at the start are sure to hold nothing secret; `length` if all. */
static size_t insert_each(const struct secrets *secrets, char *data, size_t length)
{
    size_t plain = length;
    for (const struct secret *secret = secrets->list; secret < secrets->list + secrets->own;
         secret++) {
        const char *first = memmem(data, length, secret->stand_in, secret->length);
        if (first && (size_t)(first - data) + secret->shared < plain)
            plain = (size_t)(first - data) + secret->shared;
        replace(data, length, secret->stand_in, secret->real, secret->length);
    }
    return plain;
}

static bool insert_into_basic(struct secrets *secrets, char *token)
{
    size_t length = strlen(token);
    SCOPED_BYTES(decoded);
    SCOPED_BYTES(encoded);
    bytes_add(&decoded, token, length);
    int size = EVP_DecodeBlock((unsigned char *)decoded.data, (unsigned char *)token, (int)length);
    if (size < 3)
        return true;
    size -= ends_with(token, "=") + ends_with(token, "==");
    size_t plain = insert_each(secrets, decoded.data, (size_t)size);
    add_base64(&encoded, decoded.data, (size_t)size);
    if (plain == (size_t)size || encoded.length != length)
        return true;
    size_t known = secrets->own;
    while (known < secrets->count && strcmp(secrets->list[known].stand_in, token) != 0)
        known++;
    if (known == COUNT(secrets->list))
        return false;
    if (known == secrets->count) {
        /* Without its padding, which some servers drop. */
        struct secret made = {strdup(encoded.data), strdup(token), strcspn(token, "="),
                              plain * 4 / 3};
        secrets->list[secrets->count++] = made;
        if (!made.real || !made.stand_in)
            return false;
    }
    memcpy(token, encoded.data, length);
    return true;
}

bool secrets_insert(struct secrets *secrets, char *value)
{
    size_t length = strlen(value), scheme = strlen("Basic ");
    if (insert_each(secrets, value, length) < length || !secrets->own ||
        strncasecmp(value, "Basic ", scheme) != 0)
        return true;
    return insert_into_basic(secrets, value + scheme + strspn(value + scheme, " "));
}

/* The length of the longest end of `data` that starts as the secret does, and could go on. */
static size_t unfinished_length(const struct secret *secret, const char *data, size_t length)
{
    size_t longest = 0;
    for (size_t tail = 1; tail < secret->length && tail <= length; tail++) {
        const char *start = data + length - tail;
        if ((unsigned char)*start < ' ')
            break;
        if (memcmp(start, secret->stand_in, tail < secret->shared ? tail : secret->shared) == 0)
            longest = tail;
    }
    return longest;
}

size_t secrets_remove(const struct secrets *secrets, char *data, size_t length)
{
    size_t held = 0;
    for (size_t i = 0; length && i < secrets->count; i++)
        replace(data, length, secrets->list[i].real, secrets->list[i].stand_in,
                secrets->list[i].length);
    for (size_t i = 0; length && i < secrets->count; i++) {
        size_t unfinished = unfinished_length(&secrets->list[i], data, length);
        held = unfinished > held ? unfinished : held;
    }
    return length - held;
}

void secrets_filter(const struct secrets *secrets, struct bytes *held, const char *data,
                    size_t length, bool last, struct bytes *out)
{
    bytes_add(held, data, length);
    size_t ready = secrets_remove(secrets, held->data, held->length);
    ready = last ? held->length : ready;
    bytes_add(out, held->data, ready);
    bytes_drop(held, ready);
}
