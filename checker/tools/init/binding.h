/* Writes what is recorded of a project. load/project.h reads it. */
#pragma once

#include "load/project.h"

/* A NULL value removes the record. False after saying why. */
bool binding_record(const char *root, enum project_record record, const char *value,
                    struct arena *arena);

/* True if `policy` is bound to a project other than `root`. */
bool binding_is_taken(const char *policy, const char *root, struct arena *arena);
