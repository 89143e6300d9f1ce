/* Adds to a policy file the lines that allow one request: `allow`, and the answer "always". */
#pragma once

#include "advice/remedy.h"
#include "load/load.h"

#define POLICY_CHANGE_EVENT "policy-change"

/* In the state directory. Unlike the log of a run, it is never removed. */
#define POLICY_CHANGES_LOG "policy-changes.jsonl"

enum { LONGEST_REASON = 1000 };

struct widening {
    struct load_options options; /* which policy. With a run_file, the lines go there */
    struct typed_request request;
    const char *profile; /* to be included, in place of a request */
    bool glob;           /* `*` and `?` in the path stand for any name */
    bool blank;          /* the read gets a stand-in, and not the file */
    bool copy;           /* the private home gets a copy of what the request reads */
    bool confirmed;      /* in spite of a warning */
    const char *reason;
    const char *run; /* the id to log it under */
    const char *log; /* NULL: POLICY_CHANGES_LOG */
    bool command_is_running;

    /* The results. */
    const char *file;
    const char *user;
    const char *created_over; /* if the file is new, the policy that it includes */
    struct remedy remedy;     /* no lines if the request was allowed already */
    bool changed;
    bool ends_confinement;
    const char *warning; /* if there is one, nothing is changed unless that was confirmed */
};

/* Returns NULL, or what went wrong. */
const char *widen(struct widening *widening, struct arena *arena);

/* What was done, in one line. */
const char *widening_summary(const struct widening *widening, struct arena *arena);

/* The fields of the event for one of the added lines. */
void widening_add_fields(struct text *event, const struct widening *widening, size_t line);
