/* The journal's files. Numbers are in the machine's byte order; a torn last entry is ignored. */
#pragma once

#include <sys/types.h>

#include "journal/state.h"

#define JOURNAL_MAGIC "agentguard undo 2\n\0\0\0\0\0"
enum { JOURNAL_MAGIC_SIZE = sizeof JOURNAL_MAGIC };

/* In a run's directory, beside the saved bytes, which are named by number. */
#define JOURNAL_FILE "journal"
#define END_FILE "end"
#define OUTPUT_DIRECTORY "output"
#define VERSION_1_JOURNAL_FILE "before"
#define VERSION_1_END_FILE "after"

/* Set in the number of bytes that lie in OUTPUT_DIRECTORY. */
#define OBJECT_IS_OUTPUT (UINT64_C(1) << 62)

/* These numbers, and the flags, are stored. */
enum entry_kind {
    ENTRY_ROOT = 1,    /* a tree that is journaled, and its identity; the workspace comes first */
    ENTRY_COMMAND = 2, /* extra: the command line; state.changed: when the run began */
    ENTRY_UNDOES =
        3, /* extra: the run that it took back; step, number: all from there to that offset */
    ENTRY_BEFORE = 4,   /* a path as a step found it; number: its bytes, or 0 */
    ENTRY_MOVED_IN = 5, /* only in version 1 */
    ENTRY_LOST = 6,     /* extra: why the path, or the bytes with this number, were not saved */
    ENTRY_END = 7,      /* number: space kept; state.inode: that of output; state.size: changes */
    ENTRY_AFTER = 8,    /* follows each BEFORE, and is rewritten in place as the step goes on */
    ENTRY_STEP = 9,     /* path: its name; extra: its command line; state.changed: when */
    ENTRY_REF = 10,     /* extra: a git ref's value; number: 1 as its lock is taken, 0 as it goes */
};

enum entry_flag {
    /* On AFTER. */
    FLAG_UNSETTLED = 1,    /* a change is under way, and the state is out of date */
    FLAG_OPEN = 2,         /* the run has it open for writing, and the state is only the latest */
    FLAG_SHARED = 4,       /* somebody else may have written it at the same time */
    FLAG_IGNORED = 8,      /* by git */
    FLAG_HIDDEN = 16,      /* the policy denies reading it */
    FLAG_BORROWED = 32,    /* its bytes are an earlier entry's too */
    FLAG_READ_WRITE = 512, /* it was opened as a database is, and not as a log */
    FLAG_NAMELESS = 256,   /* a change to a file with several names, through none in particular */
    /* On STEP. */
    FLAG_CHECKPOINT = 64,
    FLAG_FROM_OUTSIDE = 128,

    FLAG_ONE_STEP = 1024, /* of an undo that left later steps alone */
};

/* Followed by the path, a NUL, the extra bytes, a NUL, and zeros up to a multiple of 8. */
struct entry_header {
    uint16_t kind, flags;
    uint32_t path_length, extra_size, step;
    uint64_t number;
    struct file_state state;
};

/* An entry with no path and no extra bytes. */
struct bare_entry {
    struct entry_header header;
    uint64_t zeros;
};

/* What a journal that is finished says of itself. The sizes are of space on the disk. */
struct ending {
    bool finished;
    uint64_t bytes, output_bytes, changes;
};

struct journal_entry {
    enum entry_kind kind;
    unsigned flags;
    uint32_t step;
    uint64_t number;
    const char *path;               /* may be NULL for writing */
    const struct file_state *state; /* likewise */
    struct extra extra;
};

size_t entry_size(const struct entry_header *header);

/* Writes it, and `next` unless that is NULL, at *at, and moves that on. 0 or a negative errno. */
int entry_write(int fd, off_t *at, const struct journal_entry *entry,
                const struct bare_entry *next);

static inline struct extra extra_text(const char *text)
{
    return (struct extra){(char *)text, __builtin_strlen(text)};
}
