/* Everything that one pass over a log finds out. The text, the JSON and the page all show this. */
#pragma once

#include "tools/report/filter.h"
#include "tools/report/processes.h"

struct report {
    /* Set before report_read. */
    const char *log;
    struct record_filter filter;
    const char *expected_hash; /* or NULL */
    bool chains_only;          /* leave the tree and the other sections empty */
    void (*on_selected)(void *context, const struct log_record *record, struct row place,
                        bool needs_attention);
    void *context;
    bool show_progress;

    size_t reserve; /* with the tables' own budgets, this keeps the process under 200 MiB */
    struct table runs;
    struct report_section sections[TOPIC_COUNT];
    struct process_tree tree;
    size_t records, selected; /* of the selected runs; and of those, selected by every filter */
    size_t untracked;         /* records of runs that there was no room for */
};

/* Returns 0 or -errno. */
int report_read(struct report *report, FILE *stream);
void report_free(struct report *report);

/* NULL if every selected record is in an intact chain. Otherwise, why not. */
const char *report_verification_failure(const struct report *report);

/* What follows a section's title. */
const char *report_meaning_of(const struct report *report, enum topic topic);
