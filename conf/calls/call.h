/* The system calls that a policy governs. The shim and the checker both judge by this table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Newer than some distributions' headers. These numbers are the same on every architecture. */
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif
#ifndef SYS_setxattrat
#define SYS_setxattrat 463
#define SYS_removexattrat 466
#endif
#ifndef SYS_open_tree_attr
#define SYS_open_tree_attr 467
#endif
#ifndef SYS_file_setattr
#define SYS_file_setattr 469
#endif

enum call_kind {
    CALL_OPEN,
    CALL_OPEN_HOW,
    CALL_MKDIR,
    CALL_MKNOD,
    CALL_SYMLINK,
    CALL_LINK,
    CALL_RENAME,
    CALL_UNLINK,
    CALL_TRUNCATE,
    CALL_CHMOD,
    CALL_CHOWN,
    CALL_UTIME,
    CALL_UTIMES,
    CALL_UTIMENS,
    CALL_SETXATTR,
    CALL_SETXATTR_AT,
    CALL_REMOVEXATTR,
    CALL_SETATTR,
    CALL_QUEUE_OPEN,
    CALL_QUEUE_UNLINK,
    CALL_EXEC,
    /* The network's kinds come last. */
    CALL_CONNECT,
    CALL_BIND,
    CALL_LISTEN,
    CALL_SENDTO,
    CALL_SENDMSG,
    CALL_SENDMMSG,
};

struct call_row {
    int number;
    enum call_kind kind;
    char name[16];
    /*
     * A letter for each argument: d and p are the first directory and path, D and P the second,
     * F a descriptor that is the target, f the flags, and v the next value.
     */
    char arguments[7];
    int implied_flags;
};

struct call {
    const struct call_row *row;
    int dir[2];
    const char *path[2]; /* addresses in the caller's memory, until a checker copies them */
    size_t path_count;
    bool on_descriptor; /* dir[0] is itself the target */
    int flags;
    long values[4];
    uint64_t resolve; /* openat2's restrictions */
};

extern const struct call_row call_rows[];
extern const size_t call_row_count;

const struct call_row *call_row_for(long number);
void call_decode(struct call *call, const struct call_row *row, const long arguments[6]);

static inline bool call_is_network(const struct call_row *row)
{
    return row->kind >= CALL_CONNECT;
}

/* Which argument holds the row's `letter`, or -1. */
int call_argument(const struct call_row *row, char letter);

/* Which argument carries HOOK_MARK in its upper half: the sixth, or else the descriptor. */
static inline int call_mark_argument(const struct call_row *row)
{
    return row->arguments[5] ? 0 : 5;
}

/* Turns an openat2, whose structure has been read, into flags and values[0] as for any open. */
struct open_how;
int call_take_how(struct call *call, const struct open_how *how);

/* The error, if any, that an openat2's own RESOLVE_ flags give when it starts from `dir`. */
int call_check_restrictions(const struct call *call, int dir);
