/* What check keeps of a run, and where each thing that it sees is noted. */
#pragma once

#include <stdatomic.h>

#include "audit/audit.h"
#include "notify/notification.h"
#include "observe/breaches.h"
#include "observe/coverage.h"

struct observer {
    const struct run_state *run;
    const struct config *config;
    const struct audit *audit;
    const char *launcher; /* agentguard itself, whose calls are not the command's */
    struct coverage *coverage;
    struct breaches *breaches;
    atomic_bool lost_sight; /* of calls that a program made itself */
};

/* From here on it is told of every request that `audit` takes. */
struct observer *observer_new(const struct run_state *run, const struct config *config,
                              struct audit *audit, struct arena *arena);

/* The requests of the call that has been judged. */
void note_requests(struct notification *notification);

/* A hook's read of the first path, which is allowed and needs no record. */
void note_plain_read(struct notification *notification);

/* A call that fails with this errno before it has a target to judge. */
void note_failure(struct notification *notification, int error);

/* `routine` if it is libc's own doing. */
void note_blind_spot(struct notification *notification, const char *channel, bool routine);

/* A program that the hooks cannot follow. */
void note_out_of_reach(struct notification *notification, const char *program, const char *cause);

/* True if --fail-on-escape was given, and has found something. */
bool observer_fails_on_escape(const struct observer *observer);

/* For the summary: what --fail-on-escape found, and check's own fields. */
void observer_print_failure(FILE *out, const struct observer *observer);
void observer_write_json(const struct observer *observer, struct json *json);
