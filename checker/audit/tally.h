/* Counts for the closing summary, in bounded memory. Safe from any thread. */
#pragma once

#include "record/record.h"

enum tally_kind {
    TALLY_BREACH,
    TALLY_DENIAL,
    TALLY_BLIND_SPOT,
    TALLY_REFUSAL,
    TALLY_ESCAPE, /* one that the policy allows */
    TALLY_OUT_OF_REACH,
    TALLY_EXPECTED,    /* a denial that is not shown */
    TALLY_KEPT_INSIDE, /* `program` is a file of git's, changed for runs only */
    TALLY_UNDO_LOST,   /* by reason */
    TALLY_LOOPBACK,    /* by port: servers that asked for every address */
    TALLY_UNREPLACED,  /* a stand-in that was sent; the note has a second line, of advice */
    TALLY_STAND_IN,    /* by file, and the program that read it */
    TALLY_KINDS,
};

struct tally_entry {
    struct tally_entry *next, *next_in_chain;
    uint64_t key;
    size_t count;
    const char *program; /* the first to do it */
    bool by_others;      /* and other programs did too */
    const char *note;    /* the cause, channel or subject; may be NULL for a request */
    struct request request;
};

struct tally {
    struct tally_entry *first, *last;
    size_t entries;
    size_t total; /* calls, including those that found no room for an entry */
};

/* True for the kinds whose entries hold a request. */
static inline bool tally_is_of_requests(enum tally_kind kind)
{
    return kind == TALLY_BREACH || kind == TALLY_DENIAL;
}

/* As much of it as a hint needs. */
struct request request_copy(const struct request *request, struct arena *arena);

struct tallies *tallies_new(struct arena *arena);

void tally_request(struct tallies *tallies, const struct record *record);

/* True the first time, as long as there is room. */
bool tally_count(struct tallies *tallies, enum tally_kind kind, const char *program,
                 const char *note);

/* Stops the counting, and gives every kind's tally. */
const struct tally *tally_finish(struct tallies *tallies);
