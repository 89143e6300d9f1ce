/* What check and run print on stderr when the last process has ended. */
#pragma once

#include "advice/hint.h"
#include "audit/tally.h"
#include "launch/startup.h"
#include "observe/observer.h"
#include "supervise/journaling.h"
#include "supervise/limits.h"
#include "supervise/screenful.h"

struct summary {
    const struct launch *launch;
    const struct tally *tallies;
    struct hinter *hinter;
    const struct observer *observer; /* NULL under run */
    const struct run_changes *changed;
    const struct limits *limits;
    const char *held; /* the lines that were kept off a program's screen */
    bool log_was_named;
    int status;
    const char *hash;
    size_t lost; /* records that could not be written */
    struct arena *arena;
    struct screenful text;
};

/* Before the log is closed, which gets the whole text if that is more than a screen. */
void summary_prepare(struct summary *summary, struct log *log);
void summary_print(const struct summary *summary);

/* These need no preparing. */
void summary_print_quietly(const struct summary *summary);
void summary_print_json(const struct summary *summary);

/* The lines of `held`, without the name that each begins with. The list ends with NULL. */
const char **summary_held_messages(const struct summary *summary);
