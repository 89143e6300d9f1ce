/*
 * What to tell a person about a denial: the narrowest line that works the next time too, or the
 * profile that has it. A secret, a whole disk, an open port and an outside daemon are never
 * offered.
 */
#pragma once

#include "advice/profile_search.h"
#include "advice/remedy.h"

struct hint {
    struct remedy remedy;     /* no lines if none should be offered */
    const char *profile;      /* the one that the remedy includes, or NULL */
    const char *command;      /* the `agentguard allow` that adds the lines, or NULL */
    const char *const *words; /* that command's, but for --policy; or NULL */
    const char *advice;       /* a sentence, or NULL */
};

struct hint hint_for(struct hinter *hinter, const struct typed_request *request);

/* For a request that this program made. */
struct hint hint_for_denial(struct hinter *hinter, const struct request *request,
                            const char *program);

/* True for a Unix socket that may be an outside daemon's, and that no built-in profile is for. */
bool would_end_confinement(struct hinter *hinter, const struct typed_request *request);

/* What a person must know before they allow the request, beyond its name; or NULL. */
const char *warning_about(struct hinter *hinter, const struct typed_request *request);
