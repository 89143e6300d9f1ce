/* The report's sections. Each counts the records that say the same thing as one row. */
#pragma once

#include "tools/report/runs.h"

/* In the order shown. */
enum topic {
    TOPIC_CHAIN_FAULTS,
    TOPIC_DAMAGE,
    TOPIC_BREACHES,
    TOPIC_BLIND_SPOTS,
    TOPIC_OUT_OF_REACH,
    TOPIC_UNENFORCED,
    TOPIC_UNRECORDED,
    TOPIC_DENIALS,
    TOPIC_REFUSALS,
    TOPIC_APPROVALS,
    TOPIC_POLICY_CHANGES,
    TOPIC_RUNS_LATER,
    ATTENTION_TOPICS, /* those before this need attention */
    TOPIC_CHANGED = ATTENTION_TOPICS,
    TOPIC_READ,
    TOPIC_DESTINATIONS,
    TOPIC_ESCAPES,
    TOPIC_COUNT,
};

struct topic_description {
    const char *key, *title, *meaning;
    size_t budget;
    bool grave; /* the guard or the log did not hold */
    bool files; /* one row a path, whichever run or program touched it */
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
    uint32_t changes; /* for text_add_changes */
};

struct report_section {
    struct table rows;
    size_t records;
    size_t unlisted; /* records that found the budget spent */
};

void sections_init(struct report_section sections[TOPIC_COUNT], size_t *reserve);

/* Counts one more of `first`. A part that is NULL is "". */
void sections_add(struct report_section sections[TOPIC_COUNT], enum topic topic, struct row first,
                  const char *const parts[PART_COUNT]);

/* Adds the record to each section that it belongs in. True if it needs attention. */
bool sections_add_record(struct report_section sections[TOPIC_COUNT],
                         const struct log_record *record, struct row place);

/* Puts the paths in order. Nothing can be added afterwards. */
void sections_finish(struct report_section sections[TOPIC_COUNT]);

void row_parts(const struct row *row, const char *parts[PART_COUNT]);
const char *row_target(const struct row *row);

/* "written, renamed" */
void text_add_changes(struct text *text, uint32_t changes);

/* What an event says, in the parts of a row. `note` is for their text. */
void describe_event(const struct log_record *record, const char *parts[PART_COUNT],
                    struct text *note);

/* False if the real path is just the requested name, made absolute. */
bool was_redirected(const struct log_record *record);
