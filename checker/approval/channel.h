/*
 * From a supervisor with a question to each `agentguard approve` that listens. One connection is
 * three lines: the question, the answer, and what came of it. The first answer wins.
 */
#pragma once

#include "approval/inquiry.h"
#include "util/rendezvous.h"

#define APPROVER_SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK)

enum { MOST_APPROVERS = 32 };

/* One question's connections. It starts as zeros. */
struct channel {
    struct line {
        char approver[RENDEZVOUS_NAME_SIZE];
        int connection; /* -1 once that approver has left */
        size_t sent;
    } lines[MOST_APPROVERS];
    size_t count;
    const struct line *answered;
};

/* Connects to those that have started since the last call. False if nobody is there. */
bool channel_reach(struct channel *channel);

/* Sends the question, and waits a moment. CHOICE_PENDING if there is no answer yet. */
enum choice channel_ask(struct channel *channel, struct inquiry *inquiry);

/* Whoever answered is told `note`. For the others the question is withdrawn. */
void channel_close(struct channel *channel, const char *note);

/* Sends a short line, if the other side is still there. */
void channel_tell(int connection, const char *line);
