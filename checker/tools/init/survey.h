/* Which profiles a project seems to need, going by the names of its files. */
#pragma once

#include "base/arena.h"

enum { TOOL_COUNT = 10 };

enum tool_kind { TOOL_LOCAL, TOOL_AGENT };

struct tool {
    const char *profile;
    enum tool_kind kind;
    const char *markers;  /* patterns for file names, separated by spaces */
    const char *hosts[3]; /* where it downloads packages */
};

extern const struct tool tools[TOOL_COUNT];

struct survey {
    const char *evidence[TOOL_COUNT]; /* a file that points to the tool, or NULL */
};

/* Looks at the workspace and the directories just beneath it. Returns 0 or a negative errno. */
int survey_project(struct survey *survey, const char *workspace, struct arena *arena);
