/* Writing a file so that a reader, or a crash, finds all of the old text or all of the new. */
#pragma once

#include "base/arena.h"

/*
 * `path` is a real path. A file that is there keeps its mode and owner. The new text is prepared in
 * the directory `staging`, or beside the file if that is NULL. Returns 0 or a negative errno.
 */
int replace_file(const char *path, const char *text, const char *staging, struct arena *arena);
