/* Puts real values into a request's fields, and takes them out of whatever comes back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gateway/bytes.h"
#include "gateway/link/protocol.h"

/* The two have one length, so no swap changes a message's framing. */
struct spelling {
    const char *real, *stand_in;
    size_t length;
    size_t shared; /* how much of their start is the same by design */
};

/* As it is, and then as it appears in Base64 at each of the three alignments. */
enum { SPELLINGS = 4 };
struct secret {
    struct spelling spellings[SPELLINGS];
};

/* Its memory is never freed. */
struct secret secret_make(const char *real, const char *stand_in);

/* Those that one connection deals with: bit N stands for all[N]. */
struct secrets {
    const struct secret *all;
    uint64_t inserted, removed;
};

/* These change a field's value, or a response's head, in place. */
void secrets_insert(const struct secrets *secrets, char *value);
void secrets_insert_basic(const struct secrets *secrets, char *value);
void secrets_remove(const struct secrets *secrets, char *data, size_t length);

/* The end of a stream so far, as it came and as it will leave. */
struct held {
    struct bytes seen, clean;
};

/*
 * Adds `data` to `held`, and moves to `out` what may go; with `last`, everything. What stays could
 * be the start of a secret. That depends only on the shared part, or its timing would spell it out.
 */
void secrets_filter(const struct secrets *secrets, struct held *held, const char *data,
                    size_t length, bool last, struct bytes *out);
void held_free(struct held *held);

void add_base64(struct bytes *bytes, const void *data, size_t length);
