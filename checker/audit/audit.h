/* The log of this process's one run. Under check and run it is a hash chain. Any thread may write.
 */
#pragma once

#include "audit/chain.h"
#include "launch/plan.h"
#include "record/record.h"

/* Writes the start record. False after saying why. */
bool audit_open(const struct plan *plan);

/* These return false if the record could not be stored. The first such failure is announced. */
bool audit_record(const struct record *record);

/* Takes an object that is still open, in a buffer with 128 bytes to spare. */
bool audit_write(struct text *text);

/* Begins an event of this run in a buffer of the calling thread's, for audit_write to finish. */
struct text audit_begin_event(pid_t pid, const char *event);

/* Records that could not be written. */
size_t audit_lost(void);

/* Writes the end record, and gives the chain's last hash. */
void audit_close(int status, char hash[CHAIN_HASH_SIZE]);
