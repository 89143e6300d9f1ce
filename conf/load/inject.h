/* Puts the library and the serialized policy into the environment of a program about to start. */
#pragma once

#include "load/serialize.h"

struct injection {
    const struct serialized *serialized;
    const char *library;
    bool preload;      /* false takes the library out, for a loader that cannot use it */
    const char *extra; /* one more "NAME=value" to set, or NULL */
};

bool injection_is_present(const struct injection *injection, char *const *environment);

/* The bytes that injection_apply needs. */
size_t injection_size(const struct injection *injection, char *const *environment);

/* A new array in `space`, which is aligned for pointers. The other strings are shared. */
char **injection_apply(const struct injection *injection, char *const *environment, void *space);

/* "TMPDIR=..." if the policy has a private temporary directory, or NULL. */
const char *private_tmp_entry(const struct policy *policy, struct arena *arena);

/* The loader splits LD_PRELOAD at these, and has no way to quote them. */
#define PRELOAD_SEPARATORS " :"
