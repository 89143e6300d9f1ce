/* Which sandboxes are on trial, what they are called, and the conditions that they are tried in. */
#pragma once

#include "cli/flag.h"
#include "demo/probe/matrix.h"
#include "demo/probe/site.h"

struct contenders {
    bool layers, served;
    struct word_list prefixes, names; /* the names go to the prefixes in order */
};

/* Needs the rows. Returns NULL, or the mistake. */
const char *choose_columns(struct matrix *matrix, const struct contenders *contenders);

/* `policy` is NULL for the built-in default. False after saying why it does not load. */
bool note_policy(struct matrix *matrix, const char *policy, const struct config *config);

void note_versions(struct matrix *matrix, const struct site *site);
