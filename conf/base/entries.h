/* Reads a directory without malloc, and round the shim's hooks. */
#pragma once

#include <stdbool.h>

/* Returns false to stop. */
typedef bool entry_visitor(void *context, int directory, const char *name);

/* Visits all but `.` and `..`. Takes the descriptor, which may be an error. True if it got to the
 * end. */
bool visit_entries(int directory, entry_visitor *visit, void *context);
