#include "calls/call.h"

#include <errno.h>
#include <linux/openat2.h>
#include <string.h>

#include "engine/pin.h"
#include "engine/sys.h"

#define ROW(name, kind, arguments, implied_flags)         \
    {                                                     \
        SYS_##name, kind, #name, arguments, implied_flags \
    }

/* The commonest come first. */
const struct call_row call_rows[] = {
    ROW(openat2, CALL_OPEN_HOW, "dpvv", 0),
    ROW(openat, CALL_OPEN, "dpfv", 0),
    ROW(execve, CALL_EXEC, "pvv", 0),
    ROW(execveat, CALL_EXEC, "dpvvf", 0),
    ROW(connect, CALL_CONNECT, "Fvv", 0),
    ROW(bind, CALL_BIND, "Fvv", 0),
    ROW(listen, CALL_LISTEN, "Fv", 0),
    ROW(sendto, CALL_SENDTO, "Fvvfvv", 0),
    ROW(sendmsg, CALL_SENDMSG, "Fvf", 0),
    ROW(sendmmsg, CALL_SENDMMSG, "Fvvf", 0),
    ROW(mkdirat, CALL_MKDIR, "dpv", 0),
    ROW(mknodat, CALL_MKNOD, "dpvv", 0),
    ROW(symlinkat, CALL_SYMLINK, "vdp", 0),
    ROW(linkat, CALL_LINK, "dpDPf", 0),
    ROW(renameat, CALL_RENAME, "dpDP", 0),
    ROW(renameat2, CALL_RENAME, "dpDPf", 0),
    ROW(unlinkat, CALL_UNLINK, "dpf", 0),
    ROW(truncate, CALL_TRUNCATE, "pv", 0),
    ROW(fchmod, CALL_CHMOD, "Fv", 0),
    ROW(fchmodat, CALL_CHMOD, "dpv", 0),
    ROW(fchmodat2, CALL_CHMOD, "dpvf", 0),
    ROW(fchown, CALL_CHOWN, "Fvv", 0),
    ROW(fchownat, CALL_CHOWN, "dpvvf", 0),
    ROW(utimensat, CALL_UTIMENS, "dpvf", 0),
    ROW(setxattr, CALL_SETXATTR, "pvvvv", 0),
    ROW(lsetxattr, CALL_SETXATTR, "pvvvv", AT_SYMLINK_NOFOLLOW),
    ROW(fsetxattr, CALL_SETXATTR, "Fvvvv", 0),
    ROW(setxattrat, CALL_SETXATTR_AT, "dpfvvv", 0),
    ROW(removexattr, CALL_REMOVEXATTR, "pv", 0),
    ROW(lremovexattr, CALL_REMOVEXATTR, "pv", AT_SYMLINK_NOFOLLOW),
    ROW(fremovexattr, CALL_REMOVEXATTR, "Fv", 0),
    ROW(removexattrat, CALL_REMOVEXATTR, "dpfv", 0),
    ROW(file_setattr, CALL_SETATTR, "dpvvf", 0),
    ROW(mq_open, CALL_QUEUE_OPEN, "pfvv", 0),
    ROW(mq_unlink, CALL_QUEUE_UNLINK, "p", 0),
#ifdef SYS_open /* the older calls, which aarch64 never had */
    ROW(open, CALL_OPEN, "pfv", 0),
    ROW(creat, CALL_OPEN, "pv", O_CREAT | O_WRONLY | O_TRUNC),
    ROW(mkdir, CALL_MKDIR, "pv", 0),
    ROW(mknod, CALL_MKNOD, "pvv", 0),
    ROW(symlink, CALL_SYMLINK, "vp", 0),
    ROW(link, CALL_LINK, "pP", 0),
    ROW(rename, CALL_RENAME, "pP", 0),
    ROW(unlink, CALL_UNLINK, "p", 0),
    ROW(rmdir, CALL_UNLINK, "p", AT_REMOVEDIR),
    ROW(chmod, CALL_CHMOD, "pv", 0),
    ROW(chown, CALL_CHOWN, "pvv", 0),
    ROW(lchown, CALL_CHOWN, "pvv", AT_SYMLINK_NOFOLLOW),
    ROW(utime, CALL_UTIME, "pv", 0),
    ROW(utimes, CALL_UTIMES, "pv", 0),
    ROW(futimesat, CALL_UTIMES, "dpv", 0),
#endif
};
const size_t call_row_count = COUNT(call_rows);

const struct call_row *call_row_for(long number)
{
    for (size_t i = 0; i < COUNT(call_rows); i++)
        if (call_rows[i].number == number)
            return &call_rows[i];
    return NULL;
}

int call_argument(const struct call_row *row, char letter)
{
    const char *found = strchr(row->arguments, letter);
    return found ? (int)(found - row->arguments) : -1;
}

/* Some calls take a NULL path to mean the descriptor. */
static bool takes_null_path(const struct call *call)
{
    switch (call->row->kind) {
    case CALL_UTIMES:
    case CALL_UTIMENS:
        return call->dir[0] != AT_FDCWD;
    case CALL_SETXATTR_AT:
    case CALL_REMOVEXATTR:
    case CALL_SETATTR:
        return call->flags & AT_EMPTY_PATH;
    default:
        return false;
    }
}

void call_decode(struct call *call, const struct call_row *row, const long arguments[6])
{
    *call = (struct call){.row = row, .dir = {AT_FDCWD, AT_FDCWD}, .flags = row->implied_flags};
    size_t values = 0;
    for (size_t i = 0; row->arguments[i]; i++) {
        char letter = row->arguments[i];
        if (letter == 'p' || letter == 'P')
            call->path[call->path_count++] = (const char *)arguments[i];
        else if (letter == 'v')
            call->values[values++] = arguments[i];
        else if (letter == 'f')
            call->flags = (int)arguments[i];
        else
            call->dir[letter == 'D'] = (int)arguments[i];
    }
    if (call->path_count == 0 || (!call->path[0] && takes_null_path(call))) {
        call->on_descriptor = true;
        call->path_count = 0;
    }
}

static bool is_plain_read(const struct open_how *how)
{
    return !(how->flags &
             ~(uint64_t)(O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | O_DIRECTORY)) &&
           !how->mode && !(how->resolve & ~(uint64_t)(RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH));
}

int call_take_how(struct call *call, const struct open_how *how)
{
    /* The kernel checks the structure before it looks at the empty name. */
    long complaint =
        is_plain_read(how) ? -ENOENT : sys_call(SYS_openat2, AT_FDCWD, "", how, sizeof *how);
    if (complaint >= 0)
        sys_close((int)complaint);
    if (complaint != -ENOENT)
        return complaint < 0 ? (int)complaint : -EINVAL;
    call->flags = (int)how->flags;
    call->values[0] = (long)how->mode;
    call->resolve = how->resolve;
    return 0;
}

int call_check_restrictions(const struct call *call, int dir)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | ((unsigned)call->flags & O_NOFOLLOW),
                           .resolve = call->resolve};
    long fd = call->resolve ? sys_call(SYS_openat2, dir, call->path[0], &how, sizeof how) : -ENOENT;
    if (fd >= 0)
        sys_close((int)fd);
    return fd == -EXDEV || fd == -ELOOP || fd == -EAGAIN ? (int)fd : 0;
}
