/* What the log says of each run as a whole. */
#pragma once

#include "tools/report/table.h"
#include "tools/report/verify.h"

enum { TIME_SIZE = sizeof "2026-01-31T23:59:59.123456Z" };

/* The arguments, each ending in a NUL. */
struct arguments {
    const char *bytes;
    uint32_t count;
    bool cut;
};

struct run {
    const char *id;
    uint32_t number;                        /* from 1, in the order of first records */
    const char *layer, *workspace, *policy; /* "" without a start record, as are the next */
    const char *policy_digest, *tmpdir;
    struct arguments command;
    bool reads_unseen, failures_logged;
    bool live;      /* its supervisor was running when the log was read */
    int64_t status; /* -1 without an end record */
    int64_t first_time, last_time;
    size_t records;
    struct chain chain;
};

static inline bool is_still_going(const struct run *run)
{
    return run->live && chain_state(&run->chain) == CHAIN_UNFINISHED;
}

/* Counts the record towards its run. NULL if there are too many runs to keep. */
struct run *runs_add(struct table *runs, const struct log_record *record, int64_t time);

/* Copies the first few KiB. */
struct arguments keep_arguments(struct table *table, const struct log_record *record);

/* These add to a command line, quoted as a shell would need. */
void text_add_arguments(struct text *text, const struct arguments *arguments);
void text_add_command(struct text *text, const struct log_record *record);

/* Times are microseconds since 1970. One that cannot be read is 0. */
int64_t parse_time(const char *time);
void format_time(char formatted[TIME_SIZE], int64_t time);
