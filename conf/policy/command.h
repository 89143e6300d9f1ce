/* The words of a `command` rule. */
#pragma once

#include <stdbool.h>

/* The words must appear in order, not side by side: `git push` also matches `git -C x push`. */
bool command_matches(const char *word, const char *path, char *const *argv);
