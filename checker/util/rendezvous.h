/*
 * How a person's agentguard processes find each other: each listens on a socket in a subdirectory
 * of the state directory, where no policy lets a run write, listen or connect. A supervisor makes
 * calls on its command's behalf, so a listener's user proves nothing. It must also hold a lock
 * there, which takes a descriptor open for writing.
 */
#pragma once

#include <sys/socket.h>

#include "base/arena.h"

#define LIVE_RUNS_PLACE "live"
#define WATCHERS_PLACE "watchers"
#define APPROVERS_PLACE "approvers"

enum { RENDEZVOUS_NAME_SIZE = 64 };

struct rendezvous {
    int listener; /* or a negative errno */
    int directory, lock;
    char name[RENDEZVOUS_NAME_SIZE];
};

/* `type` is as for socket(). With NULL for `name`, it makes one up. */
struct rendezvous rendezvous_listen(const char *place, const char *name, int type);

/* Takes the socket's name away, and leaves the listener open. A killed process need not. */
void rendezvous_leave(const struct rendezvous *rendezvous);

/* Those that listen there now, sorted. Ends with NULL. */
const char **rendezvous_names(const char *place, struct arena *arena);

/*
 * These give a socket to a process of this user's, or a negative errno. Connecting never waits:
 * a listener with no room gives -EAGAIN.
 */
int rendezvous_connect(const char *place, const char *name, int type);
int rendezvous_accept(int listener);

/* The process at the other end; 0 if it is in a pid namespace that this one cannot see. */
pid_t rendezvous_peer(int connection);
