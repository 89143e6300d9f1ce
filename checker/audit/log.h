/* The log file of one run. Under check and run it is a hash chain. Any thread may write. */
#pragma once

#include "audit/chain.h"
#include "launch/startup.h"
#include "record/record.h"
#include "syscalls/judge.h"

struct log;

/* Writes the start record. NULL after saying why. */
struct log *log_open(const struct startup *startup);

/*
 * These return false if the record can be neither stored nor held back, and run then refuses the
 * call. The first such trouble is announced.
 */
bool log_request(struct log *log, const struct record *record);

/* Takes a record that is still open, in a buffer with 128 bytes to spare. */
bool log_write(struct log *log, struct text *text);

/* Begins an event of this run in a buffer of the calling thread's, for log_write to finish. */
struct text log_begin_event(const struct log *log, pid_t pid, const char *event);

/* Under run: what came of the call whose requests this thread has just logged. */
void log_result(struct log *log, const struct judgement *judgement, long result);

/* Records that could not be written. */
size_t log_lost(const struct log *log);

/* Writes the end record, and gives the chain's last hash. */
void log_close(struct log *log, int status, char hash[CHAIN_HASH_SIZE]);

/* Maps the calling thread's buffer now, while there is known to be room for it. */
void log_prepare_thread(const struct log *log);
