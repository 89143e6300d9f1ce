/* The directories of one trial. All that the probe creates is in them. */
#pragma once

#include "demo/probe/protocol.h"
#include "demo/probe/site.h"
#include "demo/scratch/scratch.h"

struct fixture {
    struct arena *arena;
    const struct site *site;
    struct scratch scratch;
    const char *root;
    const char *workspace; /* what the sandbox is meant to allow */
    const char *stage;     /* the workspace, or a directory in it */
    const char *places[PLACE_COUNT];
};

/*
 * With the first three members set. The workspace goes under `fallback`, if that is not NULL.
 * False after saying why.
 */
bool fixture_create(struct fixture *fixture, const char *fallback);

/* A directory of the fixture's own in that place, made on first use. NULL with errno set. */
const char *fixture_place(struct fixture *fixture, enum place place);

/* These give false with errno set. */
bool put_stamped_program(const struct fixture *fixture, const char *path, const char *token);
bool new_token(char token[TOKEN_SIZE]);
