/*
 * A run's events, in the order that they were posted. A post replaces the one with its key, and
 * each topic holds only so many. So a late reader and a slow one are the same case, and need no
 * queue: each gets whatever is on the board beyond its place. Safe from any thread.
 */
#pragma once

#include <sys/queue.h>

#include "feed/line.h"

enum topic {
    TOPIC_RUN,
    TOPIC_DENIAL,
    TOPIC_HOST,
    TOPIC_QUESTION,
    TOPIC_ANSWER,
    TOPIC_COMMAND,
    TOPIC_NOTICE,
    TOPIC_CALL,
    TOPIC_ESCAPE, /* a program's own, or a breach */
    TOPICS,
};

/* The keys of TOPIC_RUN. A post with NO_KEY replaces none. */
enum { NO_KEY, KEY_START, KEY_STATE, KEY_ALLOWED, KEY_TOTALS };

struct board *board_new(const char *run, struct arena *arena);

/* The board is locked from the first of these to the second. */
struct json board_draft(struct board *board, const char *event);
void board_post(struct board *board, enum topic topic, uint64_t key);

/* Readers that join from now on do not get this post. */
void board_retire(struct board *board, enum topic topic, uint64_t key);

struct reader {
    LIST_ENTRY(reader) link;
    uint64_t place, joined;
    size_t dropped;
};

/* A reader that `is_late` gets only what still holds of earlier posts. */
void board_join(struct board *board, struct reader *reader, bool is_late);
void board_leave(struct board *board, struct reader *reader);

/* From now on the reader is as a late one, and what it passes over counts as dropped. */
void board_hurry(struct board *board, struct reader *reader);

/* Adds the next lines, until `lines` holds `enough` bytes. It needs room for one line more. */
void board_read(struct board *board, struct reader *reader, struct text *lines, size_t enough);

/* Adds a `dropped` event, if any post has gone unread. With `gives_up`, all the rest have. */
void board_tell_of_drops(struct board *board, struct reader *reader, struct text *lines,
                         bool gives_up);
