/*
 * The socket between `agentguard approve`, which listens, and each supervisor with a question.
 * One connection is three lines: the question, the answer, and what came of it.
 */
#pragma once

#include "approval/inquiry.h"

/* Becomes the user's one approver. Returns the listening socket, or -1 after saying why. */
int channel_listen(const char *state_directory);

/* The next supervisor of this user's, or -1. */
int channel_accept(int listener);

/* A connection to the approver, or -1 if there is none that can be trusted. */
int channel_connect(const char *state_directory);

/* Sends the question and waits for the answer. */
enum choice channel_ask(int connection, struct inquiry *inquiry);

/* Sends a short line, if the other side is still there. */
void channel_tell(int connection, const char *line);
