/*
 * Keeps a name leading to what was judged until the call on it is made. A name that exists can
 * only be changed by a rename or an unlink, so those claim their directories, as the kernel does.
 * Calls elsewhere never wait for them, and calls that make a name need no claim.
 */
#pragma once

#include <sys/queue.h>

#include "notify/notification.h"

struct claim {
    LIST_ENTRY(claim) link;
    struct names *names; /* while it is held */
    struct stat directories[2];
    size_t directory_count;
    bool reroutes; /* may change where the path of a socket leads */
    bool freezes;
};

/* A claim that ends with its scope. */
#define CLAIM(name) __attribute__((cleanup(names_release))) struct claim name = {0}

struct names *names_new(struct arena *arena);

/*
 * For a judged rename or unlink, whose pinned directories and names these are. -ELOOP if a name now
 * leads to another kind of file, and has to be judged afresh.
 */
int names_claim(struct claim *claim, struct notification *notification, const int parents[2],
                const char *const names[2]);

/* Keeps every path that leads somewhere leading there. False if a stalled call is in the way. */
bool names_freeze(struct claim *claim, struct notification *notification);

void names_release(struct claim *claim);
