/* Which sections a record belongs in, and what it says there. */
#pragma once

#include "tools/report/topics.h"

/* Adds the record to each of its sections. True if it needs attention. */
bool classify_record(struct report_section sections[TOPIC_COUNT], const struct log_record *record,
                     struct row place);

/* What an event says, in the parts of a row. `note` is for their text. */
void describe_event(const struct log_record *record, const char *parts[PART_COUNT],
                    struct text *note);

/* False if the real path is just the requested name, made absolute. */
bool was_redirected(const struct log_record *record);

/* "Permission denied", for "EACCES". */
const char *describe_error(const char *name);
