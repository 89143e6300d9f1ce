/* Files that something outside the sandbox is likely to run, or take orders from, afterwards. */
#pragma once

#include <stdbool.h>

/*
 * What kind of file this is, such as "git hook", or NULL for an ordinary one. A path that was
 * `moved`, by rename or link, also counts as what it may have brought along: .git as its hooks.
 */
const char *runs_later_as(const char *path, bool moved);
