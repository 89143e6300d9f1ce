/* One line of JSON to one log_record. */
#pragma once

#include "tools/report/reader.h"

#define TOO_LONG "longer than any record"

enum { MOST_ELEMENTS = RECORD_SIZE / (sizeof "\"\"," - 1) };

/* Where a record's strings are kept. Decoding never lengthens a line of at most RECORD_SIZE. */
struct record_storage {
    char strings[RECORD_SIZE];
    const char *argv[MOST_ELEMENTS + 1], *also[MOST_ELEMENTS + 1];
};

/* Returns NULL, or why the line is no record. */
const char *parse_record(struct log_record *record, struct record_storage *storage,
                         const char *line, size_t length);
