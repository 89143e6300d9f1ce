/* What git, started in the workspace, would read, obey and run. Never walks the work tree. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

struct git_repository {
    const char *tree;      /* the top of its work tree; the directory itself if it is bare */
    const char *directory; /* `git rev-parse --git-dir` */
    const char *common;    /* `git rev-parse --git-common-dir` */
};

/* The repository whose top is `tree`; and the nearest one at or above it. Real paths. */
bool git_repository_at(struct git_repository *repository, const char *tree, struct arena *arena);
bool git_repository_around(struct git_repository *repository, const char *start,
                           struct arena *arena);

enum git_list {
    GIT_READS,          /* files that git stops or warns without */
    GIT_HOOKS,          /* directories of hooks */
    GIT_OBEYS,          /* what must not change, whether or not it exists */
    GIT_TREES,          /* beyond the workspace: where its repositories are */
    GIT_ENCLOSING_TREE, /* the repository that the workspace is a part of */
    GIT_ENCLOSING_DIRECTORY,
    GIT_LIST_COUNT,
};

struct git_pattern {
    struct git_pattern *next;
    const char *text;
};

struct git_survey {
    struct git_pattern *lists[GIT_LIST_COUNT]; /* written as in a policy */
    const char *active_hook;                   /* one that git would run, or NULL */
    const char *unread; /* a file or directory that was past a limit, or NULL */
};

/* `granted` lists other writable directories, by their real paths. Repositories there count too. */
struct git_survey git_survey(const char *workspace, const struct git_pattern *granted,
                             struct arena *arena);
