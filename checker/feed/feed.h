/*
 * Tells each `agentguard watch` what this supervisor's run does. The run's own threads only count;
 * a thread that starts with the first watcher does the rest. Any thread may call these, and they do
 * nothing in a process that has not opened the feed.
 */
#pragma once

#include "feed/calls.h"
#include "launch/startup.h"

/* Before the command starts. `policy` is where the run keeps its present one. */
void feed_open(const struct startup *startup, const struct policy *_Atomic *policy);

/* Once the run can be reached, so that it misses no watcher. */
void feed_start(pid_t first, pid_t subreaper);

/* A watcher has said that it is new. */
void feed_find_watchers(void);

void feed_end(int status);

/* Every request, with its verdict. */
void feed_request(const struct record *record);

/* Something that a run may not use, whatever its policy. `advice` may be NULL. */
void feed_refusal(const char *program, const char *subject, const char *advice);

/* Under check, every call. `record` is NULL for one that is only counted. */
void feed_call(enum call_path path, const struct record *record);

/* A request that waits for an answer. Returns its id. */
uint64_t feed_question(const struct record *record);
void feed_answered(uint64_t id, const char *answer);
void feed_withdrawn(uint64_t id, const char *reason);

void feed_paused(bool paused);
