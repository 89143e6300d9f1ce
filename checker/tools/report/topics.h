/* The report's sections. Each counts the records that say the same thing as one row. */
#pragma once

#include "record/change.h"
#include "tools/report/runs.h"

enum { PART_BYTES = 4096 + 256 };

/* In the order shown. */
enum topic {
    TOPIC_OPEN_ROUTES,
    TOPIC_CHAIN_FAULTS,
    TOPIC_DAMAGE,
    TOPIC_BREACHES,
    TOPIC_BLIND_SPOTS,
    TOPIC_OUT_OF_REACH,
    TOPIC_UNENFORCED,
    TOPIC_UNRECORDED,
    TOPIC_LIMITS,
    TOPIC_UNDO_LOST,
    TOPIC_ATTEMPTS,
    TOPIC_DENIALS,
    TOPIC_REFUSALS,
    TOPIC_APPROVALS,
    TOPIC_POLICY_CHANGES,
    TOPIC_RUNS_LATER,
    ATTENTION_TOPICS, /* those before this need attention */
    TOPIC_DIFFERENCES = ATTENTION_TOPICS,
    TOPIC_CHANGED,
    TOPIC_FAILED,
    TOPIC_READ,
    TOPIC_DESTINATIONS,
    TOPIC_ESCAPES,
    TOPIC_EXPECTED_DENIALS,
    TOPIC_COUNT,
};

struct topic_description {
    const char *key, *title, *meaning;
    size_t budget;
    bool grave;    /* the guard or the log did not hold */
    bool files;    /* one row a path, whichever run or program touched it */
    bool optional; /* the JSON has it only when it has records */
};
extern const struct topic_description topics[TOPIC_COUNT];

/* What a row says. Any part may be "". */
enum part { TARGET, ACTION, HOST, REQUESTED, COMMAND, PROGRAM, RULE, NOTE, PART_COUNT };
extern const char *const part_names[PART_COUNT];

struct row {
    const struct run *run; /* this and the next two are its first record's; NULL for damage */
    size_t line;
    int64_t time;
    uint32_t count;
    uint8_t changes[CHANGE_KINDS]; /* how many of each, up to UINT8_MAX */
    bool unconfirmed;              /* some were logged by a layer that sees no results */
};

struct report_section {
    struct table rows;
    size_t records;
    size_t unlisted; /* records that found the budget spent */
};

void sections_init(struct report_section sections[TOPIC_COUNT], size_t *reserve);

/* Counts `first` once, or as often as its `count` says. A part that is NULL is "". */
void sections_add(struct report_section sections[TOPIC_COUNT], enum topic topic, struct row first,
                  const char *const parts[PART_COUNT]);

/* Undoes one sections_add of this change, if there was one. */
void sections_take_back(struct report_section sections[TOPIC_COUNT], enum topic topic,
                        struct row change, const char *const parts[PART_COUNT]);

/* Puts the paths in order. Nothing can be added afterwards. */
void sections_finish(struct report_section sections[TOPIC_COUNT]);

void row_parts(const struct row *row, const char *parts[PART_COUNT]);
const char *row_target(const struct row *row);

/* "written, renamed" */
void text_add_changes(struct text *text, const struct row *row);
