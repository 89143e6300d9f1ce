/* Files that something outside the sandbox is likely to run, or take orders from, afterwards. */
#pragma once

/* What kind of file this is, such as "git hook", or NULL for an ordinary one. */
const char *runs_later_as(const char *path);
