/* What the parts of the git guard share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "broker/state.h"
#include "git/content.h"
#include "notify/notification.h"

enum {
    MOST_STOPPED = 16,
    MOST_TODO_LISTS = 8,
    MOST_NESTED = 256,
    MOST_ORIGINALS = 1024,
    TRACKED_FILE_LIMIT = 64 * 1024 * 1024
};

struct git_guard {
    bool guards_workspace;
    struct history *history;
    pthread_mutex_t layout_lock; /* held to change what makes a directory a repository */

    pthread_mutex_t lock; /* for what follows */
    struct staged_file *staged;
    atomic_size_t staged_count;
    struct removed_file {
        struct arena arena;
        const char *path;
        struct contents contents;
        struct stat status;
    } removed; /* the latest, to put back if what should replace it is refused */
    struct arena arena;
    struct original *originals;
    struct nested_repository *nested;
    const char *todo_lists[MOST_TODO_LISTS];

    _Atomic pid_t stopped[MOST_STOPPED];      /* gits whose work tree is not as they believe */
    _Atomic uint64_t plain_directories[1021]; /* hashes of those in no nested repository */
    atomic_bool project_changed;
    atomic_size_t copies_explained;
};

static inline struct git_guard *git_guard_of(const struct supervisor *supervisor)
{
    return supervisor->broker->git;
}

static inline void git_guard_stop(struct git_guard *guard, pid_t git)
{
    guard->stopped[git % MOST_STOPPED] = git;
}

extern const char reason_in_repository[];

/* Of the file itself, never of what a symlink leads to. */
struct contents contents_at(struct arena *arena, int parent, const char *name);

/* Replaces `name` by a new file that no command has open, with the owner and mode of `like`. */
int install_copy(int parent, const char *name, const struct contents *contents,
                 const struct stat *like);

/* Answers an open with a scratch file. GIT_ROLE_NONE is for a tracked file. */
long stage_open(struct notification *notification, enum git_role role);

/* Judges and installs the staged files that are closed; with no notification, all of them. */
void settle_closed_files(const struct supervisor *supervisor, struct notification *notification);

/* For a protected file that git tracks. As git_guard_answers. */
bool tracked_file_answers(struct notification *notification, long *reply);

/* Names a route that a harmless write leaves open. */
void note_routes_in(const struct supervisor *supervisor, const struct git_write *write);
void note_change(const struct supervisor *supervisor, const char *path);
void note_original(struct git_guard *guard, const char *path, const struct contents *contents);
void note_remaining_routes(const struct supervisor *supervisor);
