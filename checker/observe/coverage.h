/* How many of each program's calls the hooks saw, and examples of the rest. In bounded memory. */
#pragma once

#include <stdio.h>

#include "audit/tally.h"
#include "notify/notification.h"

struct coverage *coverage_new(struct arena *arena);

/* `cause` is NULL if a hook saw the call. `example` is the target of an allowed one, or NULL. */
void coverage_count(struct coverage *coverage, const char *program, const char *cause,
                    const char *example);

/* The same for a hook's call. Returns the program, which it looks up once a thread and exec. */
const char *coverage_count_hooked(struct coverage *coverage, struct notification *notification);
void coverage_note_exec(struct coverage *coverage);

/* Escapes that are not the loader's or libc's own. */
size_t coverage_own_escapes(struct coverage *coverage);

/* The summary's lines, and its fields. `allowed` is the tally of allowed escapes. */
void coverage_print(FILE *out, struct coverage *coverage, const struct tally *allowed);
void coverage_write_json(struct coverage *coverage, struct json *json);
