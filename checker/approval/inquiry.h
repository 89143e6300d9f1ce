/* One question on its way to whoever answers it, and the answers that can come back. */
#pragma once

#include <stdatomic.h>

#include "approval/gate.h"

enum choice {
    CHOICE_NO,
    CHOICE_ONCE,
    CHOICE_RUN,
    CHOICE_ALWAYS,
    /* The rest are not answers, and all deny. */
    CHOICE_PENDING,
    CHOICE_NOBODY, /* no approver, or it failed */
    CHOICE_TIMEOUT,
    CHOICE_WITHDRAWN,
};

extern const char *const choice_names[CHOICE_PENDING];

static inline bool choice_is_answer(enum choice choice)
{
    return choice == CHOICE_NO || choice == CHOICE_ONCE || choice == CHOICE_RUN ||
           choice == CHOICE_ALWAYS;
}

/* A name, its first letter, or "yes" for once. CHOICE_PENDING for anything else. */
enum choice choice_parse(const char *word);

struct inquiry {
    const struct question *question;
    const atomic_bool *closing;
    int64_t deadline;
    char *json; /* one line, from malloc */
    size_t json_length;
};

/* Sets `json`; docs/review.md lists its fields. False when out of memory. */
bool inquiry_describe(struct inquiry *inquiry, const struct startup *startup, struct arena *arena);

/* CHOICE_PENDING, or why the wait is over. */
enum choice inquiry_state(const struct inquiry *inquiry);

/* Waits a moment at most, and is true if `fd` is ready. With -1 it only waits. */
bool wait_briefly(int fd, short events);
