/* Which allowed requests only repeat what the log already says. The caller serializes the calls. */
#pragma once

#include "record/record.h"

/* The longer a log grows, the less it repeats itself. */
enum detail {
    DETAIL_CALLS,   /* the same request REPEATS_LOGGED times */
    DETAIL_TARGETS, /* once for each program, target and kind of change; every exec */
    DETAIL_LISTS,   /* the same, with a command line once, and many files to a record */
};

enum fold {
    FOLD_NOT,
    FOLD_AWAY,
    FOLD_UNLESS_IT_WORKS, /* every earlier try failed */
};

/* Takes a record that is still open, with 128 bytes to spare. */
typedef void record_sink(void *context, struct text *record);

struct folding *folding_new(const struct launch *launch, struct arena *arena);

/* Equal for requests that say the same thing. Needs no serializing. */
uint64_t folding_key(const struct folding *folding, const struct record *record);

/* `scratch` is an empty buffer of RECORD_SIZE. */
enum fold folding_judge(struct folding *folding, uint64_t key, const struct record *record,
                        enum detail detail, struct text scratch);

/* The request is in the log; and the log does not say that it failed. */
void folding_note_stored(struct folding *folding, uint64_t key);
void folding_note_proven(struct folding *folding, uint64_t key);

/* Gives a record with `repeats` for each request that was folded often. Returns the total. */
uint64_t folding_finish(struct folding *folding, record_sink *sink, void *context);
