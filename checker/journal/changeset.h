/* A run's journal, read back: each path as it was before, and as the run left it. */
#pragma once

#include <sys/uio.h>

#include "base/arena.h"
#include "journal/journal.h"

/* What the run did to a path, in the end. These numbers are stored. */
enum effect {
    EFFECT_NONE,
    EFFECT_TIMES,
    EFFECT_ATTRIBUTES,
    EFFECT_MODIFIED,
    EFFECT_ADDED,
    EFFECT_REMOVED,
    EFFECT_COUNT
};
extern const char *const effect_words[EFFECT_COUNT];

/* A directory's time changes with every name in it, which is not worth a line. */
static inline bool effect_is_shown(enum effect effect)
{
    return effect != EFFECT_NONE && effect != EFFECT_TIMES;
}

struct changed_path {
    const char *path;
    const struct file_state *before, *after;
    struct extra extra; /* as it was before */
    uint64_t object;    /* the number of its old bytes, or 0 */
    enum effect effect;
    bool moved_in;
    const char *lost; /* why its old bytes were not saved, or NULL */
};

struct loss {
    struct loss *next;
    const char *path, *reason;
};

struct changeset {
    const char *run;
    int directory;
    const char *roots[MOST_ROOTS];
    const char *command, *undoes;
    int64_t ended;              /* nanoseconds; 0 until it is finished */
    struct changed_path *paths; /* sorted, so that a directory comes before what it holds */
    size_t count;
    struct loss *losses;

    struct arena *arena;
    struct iovec mapping; /* of the old states */
    size_t capacity;
    const struct changed_path **by_inode;
};

/* A journal's first lines, and what its end says. Neither needs the lock. */
bool changeset_read_heading(struct changeset *changeset, const char *run, struct arena *arena);

struct ending {
    bool finished;
    uint64_t bytes, changes;
};
struct ending changeset_ending(const char *directory, struct arena *arena);

/*
 * `directory` is locked by the caller. Finishes a journal that has no end yet, by looking at each
 * path. `just_ended` says that nobody else can have changed them. Returns NULL, or what is wrong.
 */
const char *changeset_read(struct changeset *changeset, int directory, bool just_ended,
                           struct arena *arena);

/* Gives back the memory of its file, which is read again where it is needed. */
void changeset_page_out(const struct changeset *changeset);

/* The parts of changeset_read. `bytes` is aligned, and must outlive the changeset. */
const char *changeset_parse(struct changeset *changeset, const char *bytes, size_t size);
void changeset_finish(struct changeset *changeset, bool just_ended);

/* Adding spoils the order, and every pointer to a path, until the next sort. */
struct changed_path *changeset_add(struct changeset *changeset, const char *path);
void changeset_sort(struct changeset *changeset);
struct changed_path *changeset_find(const struct changeset *changeset, const char *path);

/* A file whose bytes the run only moved, or left alone, is where it left that inode. Or NULL. */
const struct changed_path *changeset_holder(struct changeset *changeset,
                                            const struct changed_path *path);

/* The path's old bytes, wherever they are; or a negative errno. */
int changeset_open_old(struct changeset *changeset, const struct changed_path *path);

/* How the path, in state `now`, differs from what it was before. */
enum effect changeset_compare(struct changeset *changeset, const struct changed_path *path,
                              const struct file_state *now);
