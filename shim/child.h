/* Starting a program: what exec, posix_spawn and the shell functions share. */
#pragma once

#include "scratch.h"

/* Judges an exec, and reports a refusal or a program that the hooks cannot reach. */
int child_permit(struct scratch *scratch, const char *name, const struct call *call);

/* False if the program just judged has a loader that would complain about the library. */
bool child_takes_preload(const struct scratch *scratch);

/* Runs `start` with the environment, or with a copy that has what the child must inherit. */
typedef int child_starter(void *context, char *const *environment);
int child_with_environment(char *const *environment, bool preload, child_starter *start,
                           void *context);

/* PATH as it stands in `environ`, even if empty, or NULL. */
const char *child_search_list(void);
