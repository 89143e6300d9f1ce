/* All that the console knows. The keys change it, and the views draw it. */
#pragma once

#include "tools/console/child.h"
#include "tools/console/model.h"
#include "tools/console/page.h"

/* Time to notice that the screen has changed. */
enum { REACTION_MS = 1000 };

/* With no key for this long, the person is only watching. */
enum { IDLE_MS = 3000 };

enum { MOST_JOBS = 32, MOST_WORDS = 16 };

/* For a cursor that has no row yet: its list then shows all that it can above it. */
enum { ANY_ROW = 1 << 20 };

struct console;

enum job_kind { JOB_PLAIN, JOB_DIFF, JOB_UNDO, JOB_PAUSE };

/* A command that a key started. */
struct job {
    struct child child;
    enum job_kind kind;
    char run[RUN_ID_SIZE];
    int64_t step;
    bool asked, confirmed; /* for undo, which shows its plan and asks */
};

/* What covers the lists: something to read, or to confirm. Events never change it. */
struct sheet {
    const char *title; /* NULL if there is none */
    struct page page;
    struct job *job; /* whose output it shows */
    void (*confirm)(struct console *console);
    const char *yes;               /* what confirming does, for the key line */
    const char *words[MOST_WORDS]; /* the command to confirm */
    int64_t question;              /* or the question to answer */
    int64_t deaf_until;
};

struct open_question {
    json_object *event; /* NULL if none waits */
    struct page page;
    int64_t id, deadline;

    bool set_aside, on_screen, is_answered;
    int64_t deaf_until;
};

struct console {
    struct model model;
    struct child feed, approver;
    struct job jobs[MOST_JOBS];
    struct sheet sheet;
    struct open_question question;
    struct page message; /* what came of the last key */

    int cursor_row, run_row; /* within their panes, where events leave them */
    bool shows_what_is_allowed, message_is_cut, is_too_small; /* as last drawn */

    int64_t last_key, last_move, last_bell, last_covered, deaf_until;
    bool leaving;
};
