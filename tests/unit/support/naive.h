/* Wildcards matched the slow and obvious way, as a second opinion. */
#pragma once

#include <stdbool.h>

/* Does `pattern` match `path` or an ancestor? Both are empty or of the form "/a/b", in ASCII. */
bool naive_covers(const char *pattern, const char *path);
