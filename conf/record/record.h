/* The log's records. docs/log.md describes the format. */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "load/launch.h"
#include "record/denial.h"
#include "record/fields.h"

/* A line of a closing summary that was too long for a screen. */
#define SUMMARY_EVENT "summary"

/* Room for the longest record: every path at its limit, and every byte escaped. */
enum { RECORD_SIZE = 256 * 1024 };

/* These leave the object open for more fields. record_end closes it. */
void record_format(struct text *text, const struct launch *launch, const struct record *record);
void record_begin_event(struct text *text, const char *run, pid_t pid, const char *event);

/* Only the fields that all lines start with. `run` may be NULL, and a `when` of 0 is now. */
struct json record_begin(struct text *text, const char *run, int64_t when);

/* The event that takes back an allowed change, which failed with this errno. */
void record_failure(struct text *text, const struct launch *launch, const struct record *record,
                    int error);

/* NULL adds nothing. A value that is not UTF-8 also gets KEY_hex, with its exact bytes. */
void record_add_string(struct text *text, const char *key, const char *value);
void record_add_number(struct text *text, const char *key, uint64_t value);
void record_add_bool(struct text *text, const char *key, bool value);
void record_add_argv(struct text *text, char *const *argv);
void record_end(struct text *text);

/* A writer for further fields of an open record. */
struct json record_fields(struct text *text);

/* The event, and the line, for a program that the hooks cannot follow. */
void record_out_of_reach(struct text *text, const char *run, pid_t pid, const char *program,
                         const char *cause);
void text_add_out_of_reach(struct text *text, const char *program, const char *cause);

/* True if a server asked for every address, and judge_as_loopback gave it loopback. */
static inline bool request_was_kept_on_loopback(const struct request *request)
{
    return request->action == ACTION_LISTEN && request->requested &&
           !starts_with(request->resolved, "unix:") &&
           strcmp(request->requested, request->resolved) != 0;
}
