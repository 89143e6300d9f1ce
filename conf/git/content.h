/* Judges what is written to a file that git obeys. */
#pragma once

#include "git/files.h"
#include "policy/git_layout.h"

enum { GIT_OBJECTION_SIZE = 256 };

struct git_write {
    const struct policy *policy;
    enum git_role role; /* a config, a `.git` file or a commondir */
    const char *path;
    struct contents before, after;
};

/* False after adding the reason to `objection`. */
bool git_write_is_harmless(const struct git_write *write, struct text *objection,
                           struct arena *arena);

/* The real path that `name` stands for in the file at `path`. NULL if a symlink is on the way. */
const char *git_path_beside(struct arena *arena, const char *path, const char *name);

/* What follows "gitdir: " in a `.git` file, or NULL. */
const char *git_file_target(struct arena *arena, const struct contents *contents);
