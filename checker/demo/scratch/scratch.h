/* Scratch directories. A janitor process removes them, even if their maker is killed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/arena.h"

struct scratch {
    struct arena *arena;
    pid_t janitor;
    int channel;
};

/* False after saying why. */
bool scratch_open(struct scratch *scratch, struct arena *arena);

/* A new directory whose path is `start` and six random characters. NULL with errno set. */
const char *scratch_directory(const struct scratch *scratch, const char *start);

/* Returns once the directories are gone. Every process forked since opening must have ended. */
void scratch_close(const struct scratch *scratch);

/* NULL, or why programs cannot be put in `directory` and run there. */
const char *why_unfit_for_scratch(const char *directory);

/* Creates a file that is not there yet. False with errno set. */
bool put_file(const char *path, const void *bytes, size_t length, mode_t mode);
