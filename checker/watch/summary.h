/* What check and run print on stderr when the last process has ended. */
#pragma once

#include "launch/plan.h"
#include "watch/tally.h"

struct summary {
    const struct launch *launch;
    const struct tally *tallies;
    int status;
    const char *hash;
    struct arena *arena;
};

void summary_print(const struct summary *summary);
void summary_print_json(const struct summary *summary);
