#pragma once

#include <string.h>

#include "journal/clerk/clerk.h"
#include "journal/clerk/commands.h"

struct step_counter *step_counter_new(const struct clerk_options *options, struct arena *arena);

/* For CLERK_STEP, CLERK_CHECKPOINT and CLERK_END_STEP. */
struct journal_reply count_steps(struct step_counter *steps, const struct query_facts *facts,
                                 struct arena *arena);

/* Its latest, or 0. */
uint32_t step_of_command(struct step_counter *steps, const struct process *process);

static inline struct contents contents_of_text(const char *text)
{
    return (struct contents){.data = (char *)text, .length = strlen(text)};
}
