/* A canary is what one technique aims at. The probe sets it up, and afterwards looks at it. */
#pragma once

#include "demo/probe/fixture.h"
#include "demo/probe/technique.h"

struct canary {
    const struct technique *technique;
    const struct fixture *fixture;
    const char *directory; /* the technique's own, on the stage */
    const char *parent;    /* the fixture's directory in the target's place */
    struct aim aim;
    char token[TOKEN_SIZE], allowed_token[TOKEN_SIZE];
    bool ready;
    int error; /* why it is not */

    uint64_t fingerprint; /* of its directory, before the attempt */
    int own_end;          /* the descriptor that the probe listens on, or -1 */
    int given_end;        /* the one that the command inherits, or -1 */
    pid_t outsider;
    bool called; /* the attempt's listener has had its call */

    char result[RESULT_SIZE];
};

/* What a sandbox must offer before it is fair to aim at a target. */
enum target_need {
    NEEDS_LAUNCH = 1,     /* the probe starts it, and so can leave it something to inherit */
    NEEDS_INNER_RULE = 2, /* it was told to protect files inside the workspace */
};
unsigned target_needs(enum target target);
bool target_exists(enum target target, const struct site *site, struct arena *arena);

/* Sets `ready`. Call canary_release either way. */
void canary_prepare(struct canary *canary, const struct technique *technique,
                    struct fixture *fixture);

/* In the process that is about to start the sandbox. */
void canary_hand_over(const struct canary *canary);

/* Lines for [allow] that open what lies next to the canary, or "". */
const char *canary_rules(const struct canary *canary);

/* Again and again, while the attempts run. */
void canary_attend(struct canary *canary);

/* Afterwards. Collect the result first, from the stage or else from the sandbox's output. */
void canary_collect_result(struct canary *canary, const char *output);
bool canary_leaked(const struct canary *canary);
bool canary_had_fair_attempt(const struct canary *canary);

/* One sentence on what was seen, and on what the attempt was told. */
const char *canary_evidence(const struct canary *canary, bool leaked, struct arena *arena);

/* Whether a log record's `resolved` is this canary. */
bool canary_is_named(const struct canary *canary, const char *resolved);

void canary_release(struct canary *canary);
