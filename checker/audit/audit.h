/* Where every outcome goes: the log, the closing summary, and under run a line on stderr. */
#pragma once

#include "audit/log.h"
#include "audit/tally.h"

struct audit {
    const struct launch *launch;
    struct log *log;
    struct tallies *tallies;
    void (*watch)(void *watcher, const struct record *record); /* or NULL */
    void *watcher;
};

/* False after saying why. */
bool audit_open(struct audit *audit, const struct startup *startup);

/* False if the log could not take the record. */
bool audit_request(const struct audit *audit, const struct record *record);

/* A protection that --best-effort went without. */
void audit_unenforced(const struct audit *audit, const char *reason);

/* A way for code to run unconfined later, which this run could not close. Once for each. */
void audit_open_route(const struct audit *audit, const char *path, const char *reason);
