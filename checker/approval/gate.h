/* The review gate: under run, a call that the policy asks about waits here for an answer. */
#pragma once

#include "audit/log.h"
#include "launch/startup.h"
#include "syscalls/finding.h"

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
    const char
        *by; /* for the log: "human", "approver", "timeout", or "policy" with nobody to ask */
};

/* Before the command starts. NULL after saying why. */
struct gate *gate_open(const struct startup *startup, struct log *log);
void gate_close(struct gate *gate);

/* Blocks until there is an answer. Many threads may be asking at once. */
struct reply gate_ask(struct gate *gate, const struct question *question);
