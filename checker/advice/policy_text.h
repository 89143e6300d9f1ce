/* Adding to a policy's text, and leaving every other byte as it is. */
#pragma once

#include "advice/remedy.h"

/* The line, under its comment, goes at the end of its section, which is added if need be. */
const char *policy_text_insert(const char *text, const struct remedy_line *line,
                               const char *comment, struct arena *arena);
