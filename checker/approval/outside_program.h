/* A program of the person's that runs unconfined during a run: an approver or a notifier. */
#pragma once

#include "base/arena.h"
#include "policy/policy.h"

struct outside_program {
    const char *name; /* as it was typed */
    const char *path; /* the real one */
    char **environment;
};

/* Finds the program, and makes sure that the command cannot change it. False after saying why. */
bool outside_program_prepare(struct outside_program *program, const char *role, const char *name,
                             const struct policy *policy, struct arena *arena);

/* In a child. `argument` may be NULL. Returns only if it fails, with errno set. */
void outside_program_exec(const struct outside_program *program, int input, int output,
                          const char *argument);
