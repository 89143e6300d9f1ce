/* The review gate: under run, a call that the policy asks about waits here for an answer. */
#pragma once

#include "calls/finding.h"
#include "launch/plan.h"

struct question {
    pid_t pid;
    const char *program;
    const char *call;
    const struct finding *finding;
    /* True once nobody is waiting for the answer: the process has gone, or has a signal to take. */
    bool (*abandoned)(void *context);
    void *context;
};

struct reply {
    bool allowed;
    const char *by; /* for the log: "human", "timeout", or "policy" when there was nobody to ask */
};

/* Before the command starts, and after the log is open. False after saying why. */
bool gate_open(const struct plan *plan);
void gate_close(void);

/* Blocks until there is an answer. Many threads may be asking at once. */
struct reply gate_ask(const struct question *question);
