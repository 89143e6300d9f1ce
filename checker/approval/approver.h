/* The program named by --approver: the question on its stdin, the verdict in its exit status. */
#pragma once

#include "approval/inquiry.h"

struct approver {
    const char *name; /* as it was typed */
    const char *path; /* the real one */
    char **environment;
};

/* Finds the program, and makes sure that the command cannot change it. False after saying why. */
bool approver_prepare(struct approver *approver, const char *name, const struct policy *policy,
                      struct arena *arena);

enum choice approver_ask(const struct approver *approver, struct inquiry *inquiry);
