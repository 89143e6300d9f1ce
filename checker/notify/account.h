/* Accounts for a trapped call in the audit, under the process and program that made it. */
#pragma once

#include "notify/notification.h"

/* False if the log could not take the record. `by` is NULL for the policy. */
bool account_finding(struct notification *notification, const struct finding *finding,
                     enum outcome outcome, const char *by);

/* Each of these is logged once for each program. */
void account_blind_spot(struct notification *notification, const char *channel);
void account_refusal(struct notification *notification, const char *subject, const char *advice);
void account_out_of_reach(struct notification *notification, const char *program,
                          const char *cause);
