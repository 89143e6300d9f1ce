/* Looks for a program along PATH, as execvp does. */
#pragma once

/* Returns 0 or more to end the search with that result, or a negative errno. */
typedef int program_attempt(void *context, const char *path);

/* The last result, or -EACCES if any candidate was refused. `list` may be NULL. */
int search_path(const char *name, const char *list, program_attempt *attempt, void *context);
