/* The journal's files, version 1. docs/undo.md describes them. */
#pragma once

#include "journal/state.h"

#define JOURNAL_MAGIC "agentguard undo 1\n\0\0\0\0\0"
enum { JOURNAL_MAGIC_SIZE = sizeof JOURNAL_MAGIC };

/* In a run's directory, beside the saved bytes, which are named by number. */
#define BEFORE_FILE "before"
#define AFTER_FILE "after"

/* These numbers are stored. */
enum entry_kind {
    ENTRY_ROOT = 1,     /* a tree that is journaled; the workspace comes first */
    ENTRY_COMMAND = 2,  /* extra: the command line */
    ENTRY_UNDOES = 3,   /* extra: the run that this one took back */
    ENTRY_BEFORE = 4,   /* number: its saved bytes, or 0 */
    ENTRY_MOVED_IN = 5, /* a tree is being renamed to here; with number 1, that failed */
    ENTRY_LOST = 6,     /* extra: why the name, or the bytes with this number, were not saved */
    ENTRY_END = 7,      /* number: the bytes kept; state.changed: when; state.size: paths changed */
    ENTRY_AFTER = 8,    /* number: an enum effect */
};

/* Followed by the path, a NUL, the extra bytes, a NUL, and zeros up to a multiple of 8. */
struct entry_header {
    uint32_t kind, path_length;
    uint64_t extra_size, number;
    struct file_state state;
};

struct journal_entry {
    enum entry_kind kind;
    uint64_t number;
    const char *path;
    const struct file_state *state; /* may be NULL for writing */
    struct extra extra;
};

/* One write, so that threads need no lock. Returns 0 or a negative errno. */
int entry_write(int fd, const struct journal_entry *entry);

/* `bytes` is aligned, and begins with the magic. False at the end, or at an entry that is torn. */
bool entry_read(const char *bytes, size_t size, size_t *at, struct journal_entry *entry);

static inline struct extra extra_text(const char *text)
{
    return (struct extra){(char *)text, __builtin_strlen(text)};
}
