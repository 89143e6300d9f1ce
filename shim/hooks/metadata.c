/* Sizes, modes, owners, times and extended attributes. */
#include <sys/time.h>
#include <utime.h>

#include "guard.h"
#include "hook.h"

HOOK(int, truncate, (const char *path, off_t length))
{
    return GUARDED("truncate", SYS_truncate, path, length);
}
ALIAS(truncate64, truncate);

HOOK(int, chmod, (const char *path, mode_t mode))
{
    return GUARDED("chmod", SYS_fchmodat, AT_FDCWD, path, mode);
}

HOOK(int, fchmod, (int fd, mode_t mode))
{
    return GUARDED("fchmod", SYS_fchmod, fd, mode);
}

/* Older kernels take no flags here, and libc knows how to do without. */
HOOK(int, fchmodat, (int dir, const char *path, mode_t mode, int flags))
{
    if (flags == 0)
        return GUARDED("fchmodat", SYS_fchmodat, dir, path, mode);
    if (failed(GUARD_PERMIT("fchmodat", SYS_fchmodat2, dir, path, mode, flags)))
        return -1;
    return NEXT(fchmodat)(dir, path, mode, flags);
}

HOOK(int, lchmod, (const char *path, mode_t mode))
{
    return hook_fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

HOOK(int, chown, (const char *path, uid_t user, gid_t group))
{
    return GUARDED("chown", SYS_fchownat, AT_FDCWD, path, user, group);
}

HOOK(int, lchown, (const char *path, uid_t user, gid_t group))
{
    return GUARDED("lchown", SYS_fchownat, AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

HOOK(int, fchown, (int fd, uid_t user, gid_t group))
{
    return GUARDED("fchown", SYS_fchown, fd, user, group);
}

HOOK(int, fchownat, (int dir, const char *path, uid_t user, gid_t group, int flags))
{
    return GUARDED("fchownat", SYS_fchownat, dir, path, user, group, flags);
}

HOOK(int, utimensat, (int dir, const char *path, const struct timespec times[2], int flags))
{
    if (!path)
        return (int)with_errno(-EINVAL);
    return GUARDED("utimensat", SYS_utimensat, dir, path, times, flags);
}

HOOK(int, futimens, (int fd, const struct timespec times[2]))
{
    return fd < 0 ? (int)with_errno(-EBADF) : GUARDED("futimens", SYS_utimensat, fd, NULL, times);
}

static int set_times(const char *name, int dir, const char *path, const struct timeval *times,
                     int flags)
{
    struct timespec exact[2];
    for (int i = 0; times && i < 2; i++)
        exact[i] = (struct timespec){times[i].tv_sec, (long)((uint64_t)times[i].tv_usec * 1000)};
    return GUARDED(name, SYS_utimensat, dir, path, times ? exact : NULL, flags);
}

HOOK(int, utimes, (const char *path, const struct timeval times[2]))
{
    return set_times("utimes", AT_FDCWD, path, times, 0);
}

HOOK(int, lutimes, (const char *path, const struct timeval times[2]))
{
    return set_times("lutimes", AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

HOOK(int, futimes, (int fd, const struct timeval times[2]))
{
    return set_times("futimes", fd, NULL, times, 0);
}

HOOK(int, futimesat, (int dir, const char *path, const struct timeval times[2]))
{
    return set_times("futimesat", dir, path, times, 0);
}

HOOK(int, utime, (const char *path, const struct utimbuf *times))
{
    const struct timeval both[] = {{times ? times->actime : 0, 0}, {times ? times->modtime : 0, 0}};
    return set_times("utime", AT_FDCWD, path, times ? both : NULL, 0);
}

HOOK(int, setxattr, (const char *path, const char *key, const void *value, size_t size, int flags))
{
    return GUARDED("setxattr", SYS_setxattr, path, key, value, size, flags);
}

HOOK(int, lsetxattr, (const char *path, const char *key, const void *value, size_t size, int flags))
{
    return GUARDED("lsetxattr", SYS_lsetxattr, path, key, value, size, flags);
}

HOOK(int, fsetxattr, (int fd, const char *key, const void *value, size_t size, int flags))
{
    return GUARDED("fsetxattr", SYS_fsetxattr, fd, key, value, size, flags);
}

HOOK(int, removexattr, (const char *path, const char *key))
{
    return GUARDED("removexattr", SYS_removexattr, path, key);
}

HOOK(int, lremovexattr, (const char *path, const char *key))
{
    return GUARDED("lremovexattr", SYS_lremovexattr, path, key);
}

HOOK(int, fremovexattr, (int fd, const char *key))
{
    return GUARDED("fremovexattr", SYS_fremovexattr, fd, key);
}
