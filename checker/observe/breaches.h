/* Breaches in groups: one program doing one thing, under one rule, in one part of the tree. */
#pragma once

#include <stdio.h>

#include "record/record.h"

struct breaches *breaches_new(struct arena *arena);
void breaches_add(struct breaches *breaches, const struct record *record);

/* How many of them the kernel refuses anyway. */
size_t breaches_attempted(const struct breaches *breaches);

/* Prints any lines of advice on a group, given its first request. */
typedef void breach_advisor(void *context, const struct request *request);

/* The summary's lines. Attempts come last. */
void breaches_print(FILE *out, struct breaches *breaches, const struct policy *policy,
                    breach_advisor *advise, void *context);
