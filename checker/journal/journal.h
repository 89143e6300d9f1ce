/* Saves the old state of anything in a few trees, just before it is first changed. */
#pragma once

#include <sys/queue.h>

#include "base/arena.h"
#include "journal/format.h"

enum { MOST_ROOTS = 2 };

struct journal_options {
    const char *run;
    const char *roots[MOST_ROOTS]; /* resolved paths, the workspace first; or NULL */
    const char *excluded;          /* a tree inside them, or NULL */
    const char *command;
    const char *undoes; /* the run that this one takes back, or NULL */
    uint64_t limit;     /* on the bytes kept */
    /* Told, from any thread, of each path that could not be saved. */
    void (*lost)(const void *context, const char *path, const char *reason);
    const void *context;
};

/* Creates nothing until the first change. */
struct journal *journal_new(const struct journal_options *options, struct arena *arena);

bool journal_covers(const struct journal *journal, const char *path);

enum operation {
    OPERATION_WRITE,      /* may change the bytes or their time, and may create the file */
    OPERATION_ATTRIBUTES, /* mode, owner or xattrs */
    OPERATION_CREATE,
    OPERATION_REMOVE,
    OPERATION_REPLACE, /* may create, remove or replace a file at either path */
    OPERATION_LINK,
    OPERATION_RENAME,
    OPERATION_EXCHANGE,
};

struct pending_change {
    enum operation operation;
    const char *paths[2]; /* resolved; the second is a new name, or NULL */
    const char *link;     /* a /proc link through which the first is reached, or NULL */

    /* The journal's own. */
    struct journal *journal;
    LIST_ENTRY(pending_change) others;
    int pin; /* of the first path while it is being saved, or negative */
    struct object *kept;
    struct name *moved_in[2];
    bool lost;
};

/*
 * Call these round each change, from any thread. In between, no rename can alter what its paths
 * lead to, so the call must not wait on another process. `journal` may be NULL.
 */
void journal_begin(struct journal *journal, struct pending_change *change);
void journal_end(struct pending_change *change, bool succeeded);

/* Returns the run's directory, still locked, or -1 if nothing was journaled. */
int journal_directory(struct journal *journal);
