/* Where every outcome goes: the log, the closing summary, and under run a line on stderr. */
#pragma once

#include "record/record.h"
#include "watch/notice.h"

void ledger_open(const struct launch *launch);
bool ledger_logs_reads(void);

/* False if the log could not take the record. `by` is NULL for the policy. */
bool ledger_note(struct notice *notice, const struct finding *finding, enum outcome outcome,
                 const char *by);
bool ledger_record(const struct record *record);

/* Each of these is logged once for each program. */
void ledger_blind_spot(struct notice *notice, const char *channel);
void ledger_refusal(struct notice *notice, const char *subject, const char *advice);
void ledger_out_of_reach(struct notice *notice, const char *program, const char *cause);

/* A protection that --best-effort went without. */
void ledger_unenforced(const char *reason);
