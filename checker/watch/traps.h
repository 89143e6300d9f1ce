/* The calls, beyond those that a policy governs, that a layer traps. The rows drive the filter. */
#pragma once

#include "watch/notice.h"

/* When a row is in force. A row needs any one of the circumstances that it names. */
enum circumstance {
    IN_CHECK = 1,
    IN_RUN = 2,
    SERVING_DNS = 4,
    /* these only under run */
    READS_UNSEEN = 8,
    SIGNALS_UNSCOPED = 16,
    PRIVILEGED = 32,
    NO_LANDLOCK = 64,
    NO_SOCKET_ACCESS = 128,
};

/* A test of one argument. */
struct condition {
    enum { ALWAYS, MASKED_IS, IS_NOT, IS_ABOVE } test;
    unsigned argument;
    uint64_t value, mask;
};

struct trap {
    int number;
    const char *name;
    unsigned circumstances;
    struct condition conditions[2];
    /* With a handler, that decides. With a subject, check reports it and run refuses it with the
     * error. With neither, the filter itself answers with the error, even if that is 0. */
    notice_handler *handler;
    const struct subject *subject;
    int error;
};

/* Something that would get round the policy. */
struct subject {
    const char *name;
    const char *advice; /* said at once under run; NULL for what programs try in passing */
};

enum { FIRST_UNKNOWN_CALL = 470 };

extern const struct trap traps[];
extern const size_t trap_count;

const struct trap *trap_for(long number, const long arguments[6], unsigned circumstances);
