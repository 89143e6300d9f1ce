/* One question on its way to whoever answers it, and the answers that can come back. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "approval/gate.h"

enum choice {
    CHOICE_NO,
    CHOICE_ONCE,
    CHOICE_RUN,
    CHOICE_ALWAYS,
    CHOICE_DIRECTORY,
    /* The rest are not answers, and all but the last deny. */
    CHOICE_PENDING,
    CHOICE_NOBODY, /* no approver, or it failed */
    CHOICE_TIMEOUT,
    CHOICE_WITHDRAWN,
    CHOICE_COVERED, /* by an answer for a directory, which allows */
};

extern const char *const choice_names[CHOICE_PENDING];

static inline bool choice_is_answer(enum choice choice)
{
    return choice == CHOICE_NO || choice == CHOICE_ONCE || choice == CHOICE_RUN ||
           choice == CHOICE_ALWAYS || choice == CHOICE_DIRECTORY;
}

enum { ANSWER_SIZE = PATH_MAX + 64, MOMENT_MS = 100 };

/*
 * A name, its first letter, or "yes" for once; CHOICE_PENDING for anything else. `directory` is the
 * one on offer, or "". "dir PATH" cuts it to PATH, which must lie above it.
 */
enum choice choice_parse(const char *answer, char *directory);

struct inquiry {
    const struct question *question;
    const atomic_bool *closing;
    struct subjects *subjects;
    int64_t deadline;
    char directory[PATH_MAX]; /* what the answer "dir" covers, or "" */
    char *json;               /* one line, from malloc */
    size_t json_length;
};

/* Sets `directory` and `json`; docs/denials.md lists its fields. False when out of memory. */
bool inquiry_describe(struct inquiry *inquiry, const struct startup *startup, struct arena *arena);

/* CHOICE_PENDING, or why the wait is over. */
enum choice inquiry_state(const struct inquiry *inquiry);

/* Waits a moment at most, and is true if `fd` is ready. With -1 it only waits. */
bool wait_briefly(int fd, short events);
