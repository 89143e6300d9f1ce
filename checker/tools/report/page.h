/* The report as one HTML page. Records go out as they are read, and the summary follows them. */
#pragma once

#include "tools/report/json.h"

enum { PAGE_TARGET_SIZE = 4096 + 256 };

struct page {
    struct json json;
    struct table shapes;
    size_t shape_count, written, left_out;
    size_t bytes[2]; /* spent on ordinary records, and on those that need attention */
    struct row last;
    char last_target[PAGE_TARGET_SIZE];
};

/* The files in page/, joined at build time. */
extern const char page_head[], page_tail[];

void page_begin(struct page *page, FILE *stream);

/* For report.on_selected. */
void page_add_record(void *context, const struct log_record *record, struct row place,
                     bool needs_attention);

void page_finish(struct page *page, const struct report *report);
