/* Puts real values into a request's fields, and takes them out of whatever comes back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gateway/bytes.h"
#include "gateway/link/protocol.h"

/* The two have one length, so no swap changes a message's framing. */
struct secret {
    char *real, *stand_in;
    size_t length;
    size_t shared; /* how much of their start is the same by design */
};

/* One connection's. After the host's own come the Basic credentials that were made from them. */
struct secrets {
    struct secret list[2 * MOST_SECRETS];
    size_t own, count;
};

/* Those of `all` whose bit is set in `chosen`. */
void secrets_choose(struct secrets *secrets, const struct secret *all, uint32_t chosen);
void secrets_free(struct secrets *secrets);

/* Changes a field's value in place. False if there are too many Basic credentials to keep. */
bool secrets_insert(struct secrets *secrets, char *value);

/*
 * Replaces every real value in `data`, and returns how much of it may be passed on now. The rest
 * could be the start of one. That depends only on the shared part, or its timing would spell out
 * the secret.
 */
size_t secrets_remove(const struct secrets *secrets, char *data, size_t length);

/* Adds `data` to `held`, and moves to `out` what may go; with `last`, everything. */
void secrets_filter(const struct secrets *secrets, struct bytes *held, const char *data,
                    size_t length, bool last, struct bytes *out);

void add_base64(struct bytes *bytes, const void *data, size_t length);
