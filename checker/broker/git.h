/* The calls that are judged by their content, so that git works and is no way out. */
#pragma once

#include "notify/notification.h"

struct git_guard *git_guard_new(const struct policy *policy, struct arena *arena);

/* Before each call: puts in place what has been written and closed since the last. */
void git_guard_catch_up(struct notification *notification);

/* After a file call is judged. True, with *reply set, if it was answered here. */
bool git_guard_answers(struct notification *notification, long *reply);

/* Names the rule behind an EXDEV. */
void git_guard_explain_copy(struct notification *notification);

/* For fstat and close of STAGED_DESCRIPTOR. */
notification_handler git_guard_staged_file_done;

/* After the last call: installs what is left, and names the routes that stay open. */
void git_guard_finish(const struct supervisor *supervisor);
