/* A run's denials, each with the advice that the summary would give. */
#pragma once

#include "feed/board.h"
#include "launch/startup.h"

struct denials *denials_new(const struct startup *startup);

/* From any thread. It only counts: advice takes long, and is worked out for the post. */
void denials_count(struct denials *denials, const struct record *record);
void denials_count_refusal(struct denials *denials, const char *program, const char *subject,
                           const char *advice);

/*
 * Posts what has changed, also through `policy`, which is the run's present one. Advice that is not
 * ready by the deadline, on the monotonic clock, waits for the next call.
 */
void denials_post(struct denials *denials, const struct policy *policy, struct board *board,
                  int64_t deadline);
