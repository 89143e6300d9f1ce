/* Another agentguard command, with pipes for its three streams. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct child_stream {
    int fd; /* -1 once it has ended */
    char *data;
    size_t length, taken;
    bool overflowed; /* what did not fit is dropped */
};

/* Zeroed memory is one that has not started. */
struct child {
    pid_t pid;
    int input;
    bool has_spoken; /* a whole line */
    struct child_stream output, errors;
};

/*
 * `words` follow "agentguard". The child has a session of its own, so a hangup cannot stop it half
 * way, unless it `dies_with_console`. False, with errno set, if no process could be started.
 */
bool child_spawn(struct child *child, const char *const *words, bool dies_with_console);

/* Takes what has come, without waiting. False if that is nothing, and no stream has ended. */
bool child_read(struct child *child);

/* The next whole line of its output, valid until the next read; or NULL. */
const char *child_next_line(struct child *child);

const char *child_text(const struct child_stream *stream);
void child_tell(const struct child *child, const char *line);
void child_close_input(struct child *child);
bool child_has_ended(const struct child *child);

/* For one that has ended: its status, as a shell gives it. The texts stay until child_forget. */
int child_reap(struct child *child);
void child_forget(struct child *child);
