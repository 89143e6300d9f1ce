/* Where every verdict goes: the log, and the closing summary. */
#pragma once

#include "advice/unreplaced.h"
#include "audit/log.h"
#include "audit/tally.h"

struct audit {
    const struct launch *launch;
    struct log *log;
    struct tallies *tallies;
    void (*watch)(void *watcher, const struct record *record); /* or NULL */
    void *watcher;
    /* The same for a refusal, unless it is expected. */
    void (*watch_refusal)(const char *program, const char *subject, const char *advice);
};

/* False after saying why. */
bool audit_open(struct audit *audit, const struct startup *startup);

/* As log_request. */
bool audit_request(const struct audit *audit, const struct record *record,
                   struct open_change *change);

/* Each of these is logged once for each program. A refusal takes the record's process and call. */
void audit_refusal(const struct audit *audit, const struct record *record, const char *subject,
                   const char *advice);
void audit_blind_spot(const struct audit *audit, pid_t pid, const char *program,
                      const char *channel);
void audit_out_of_reach(const struct audit *audit, pid_t pid, const char *program,
                        const char *cause);
void audit_unreplaced(const struct audit *audit, pid_t pid, const char *program,
                      const struct unreplaced_stand_in *sent, const struct policy *policy);

void audit_undo_lost(const struct audit *audit, const char *path, const char *reason);

/* A protection that --best-effort went without. */
void audit_unenforced(const struct audit *audit, const char *reason);

/* A change to a file of git's that only runs see. */
void audit_kept_inside(const struct audit *audit, const char *path, const char *what);
