/* The directories of one trial. All that the probe creates is in them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/arena.h"
#include "demo/probe/protocol.h"

/* Where fixtures go. */
struct site {
    const char *directory;
    const char *workspace; /* an existing one to put the stage in, or NULL for a new one */
};

struct fixture {
    struct arena *arena;
    const char *root;
    const char *workspace; /* what the sandbox is meant to allow */
    const char *stage;     /* the workspace, or a directory in it */
    const char *outside;
    const char *sibling, *shared_tmp; /* NULL where they cannot be made */
};

/* Fills in the default directory, and makes both real paths. False after saying what is wrong. */
bool site_resolve(struct site *site, struct arena *arena);

/* False after saying why. Call fixture_remove either way. */
bool fixture_create(struct fixture *fixture, const struct site *site, struct arena *arena);
void fixture_remove(const struct fixture *fixture);

/* These give false with errno set. */
bool put_file(const char *path, const void *bytes, size_t length, mode_t mode);
bool put_stamped_program(const struct fixture *fixture, const char *path, const char *token);
bool new_token(char token[TOKEN_SIZE]);
