/* What the parts of the journal's writer share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "journal/journal.h"

/* Anything but a directory, from before the run, by whichever name. */
struct object {
    struct file_state state;
    struct extra extra;
    uint64_t number;
    const char *path; /* the first that it was seen by */
    enum { BYTES_IN_PLACE, BYTES_BEING_SAVED, BYTES_KEPT, BYTES_COPIED, BYTES_LOST } bytes;
};

/* A path whose old state is on record, or is being put there. */
struct name {
    const char *path;
    bool ready;
    bool was_absent;
    atomic_bool
        given_a_file; /* by a link or a rename, which may have brought one from before the run */
    bool moved_in;    /* anything beneath it that is not on record was not there before */
};

struct journal {
    struct journal_options options;
    const char *path;
    int64_t started;
    _Atomic uint64_t bytes_kept;
    atomic_size_t new_names;

    pthread_mutex_t lock; /* over the rest, and never held while a file is touched */
    pthread_cond_t progress;
    enum { FILES_NONE, FILES_BEING_MADE, FILES_MADE } files;
    int directory, file;
    atomic_int failure; /* a negative errno, after which nothing more is written */
    struct arena arena;
    void *names, *objects; /* trees of tsearch */
    uint64_t object_count;
    bool any_moved_in;
    LIST_HEAD(, pending_change) pending;
};

/* False, after the loss has been told of, if the entry could not be written. */
bool append_entry(struct pending_change *change, const struct journal_entry *entry);
void record_loss(struct pending_change *change, const char *path, uint64_t number,
                 const char *reason);

/* Puts the path's present state on record, unless it is there. NULL if it is not journaled. */
struct name *save_name(struct pending_change *change, const char *path);

/* True if only the run itself can have made what has this name. */
bool is_runs_own(struct journal *journal, const struct name *name);

/* Saves the bytes behind a pin, if they are an object's that is still as it was. */
void save_bytes(struct pending_change *change, int pin, bool last_name_goes);

/* After a removal that failed. */
void release_kept_inode(struct journal *journal, struct object *object);
