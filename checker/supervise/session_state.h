/* What the parts of a session share. */
#pragma once

#include "monitor/monitor.h"
#include "notify/workers.h"
#include "supervise/child.h"
#include "supervise/journaling.h"

struct session {
    struct startup *startup;
    struct monitor monitor;
    struct sandbox sandbox;
    struct held_signals signals;
    struct child child;
    struct limits limits;
    struct run_changes changed;
    struct observer *observer; /* NULL under run */
    struct control *control;   /* or NULL */
};

/* `broker` is NULL under check. False after saying why. */
bool session_start_command(struct session *session, struct broker_process *broker);

/*
 * Once calls are being answered. Returns the command's wait status, or -1. `broker` is NULL under
 * check, and `workers` under run.
 */
int session_await_command(struct session *session, struct broker_process *broker,
                          struct workers *workers);

/* Says so if the wait status is -1 because the subreaper was killed. Returns it. */
int session_tell_of_loss(const struct session *session, int status);

/* The command under run, and under check, from start to end. They return as the last does. */
int enforce(struct session *session);
int observe(struct session *session);
