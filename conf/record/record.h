/* The log's records, and the line that a denial prints. docs/log.md describes the format. */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "load/launch.h"
#include "syscalls/finding.h"

/* Room for the longest record: every path at its limit, and every byte escaped. */
enum { RECORD_SIZE = 256 * 1024, GROUNDS_SIZE = 64 * 1024 };

enum outcome { OUTCOME_ALLOW, OUTCOME_DENY, OUTCOME_BREACH };
extern const char *const outcome_names[3];

struct record {
    pid_t pid;
    pid_t parent; /* 0 if not recorded */
    const char *program;
    const char *call;
    const struct finding *finding;
    enum outcome outcome;
    const char *by;    /* NULL: "policy" */
    const char *cause; /* NULL: a hook saw the call */
    int error;         /* check: the errno that the kernel is going to give, if that is known */
};

/* These leave the object open for more fields. record_end closes it. */
void record_format(struct text *text, const struct launch *launch, const struct record *record);
void record_begin_event(struct text *text, const char *run, pid_t pid, const char *event);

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

/* Allowed reads are logged only on request. */
bool record_is_wanted(const struct launch *launch, const struct finding *finding);

/* "FILE:LINE: [deny] read = PATTERN", or the reason. Safe for a terminal, as is the next. */
void text_add_grounds(struct text *text, const struct policy *policy,
                      const struct verdict *verdict);

/* "agentguard: denied read PATH (GROUNDS)\n" */
void text_add_denial(struct text *text, const struct policy *policy, const struct finding *finding);

/* The event, and the line, for a program that the hooks cannot follow. */
void record_out_of_reach(struct text *text, const char *run, pid_t pid, const char *program,
                         const char *cause);
void text_add_out_of_reach(struct text *text, const char *program, const char *cause);
