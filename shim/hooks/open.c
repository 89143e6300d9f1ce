/* open and its kin. */
#include <pty.h>
#include <stdarg.h>

#include "base/proc_path.h"
#include "guard.h"
#include "hook.h"
#include "path/pin.h"

/* The mode is there to be read only when the flags call for one. */
#define MODE_AFTER(flags)                                             \
    (__extension__({                                                  \
        va_list rest;                                                 \
        va_start(rest, flags);                                        \
        mode_t mode = open_creates(flags) ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                 \
        mode;                                                         \
    }))

HOOK(int, open, (const char *path, int flags, ...))
{
    return GUARDED("open", SYS_openat, AT_FDCWD, path, flags, MODE_AFTER(flags));
}
ALIAS(open64, open);
ALIAS(__open, open);
ALIAS(__open64, open);

HOOK(int, openat, (int dir, const char *path, int flags, ...))
{
    return GUARDED("openat", SYS_openat, dir, path, flags, MODE_AFTER(flags));
}
ALIAS(openat64, openat);

/* The fortified forms have no mode. libc's own abort when one is needed, before opening. */
HOOK(int, __open_2, (const char *path, int flags))
{
    if (open_creates(flags))
        return NEXT(__open_2)(path, flags);
    return GUARDED("open", SYS_openat, AT_FDCWD, path, flags);
}
ALIAS(__open64_2, __open_2);

HOOK(int, __openat_2, (int dir, const char *path, int flags))
{
    if (open_creates(flags))
        return NEXT(__openat_2)(dir, path, flags);
    return GUARDED("openat", SYS_openat, dir, path, flags);
}
ALIAS(__openat64_2, __openat_2);

HOOK(int, openat2, (int dir, const char *path, const void *how, size_t size))
{
    return GUARDED("openat2", SYS_openat2, dir, path, how, size);
}

HOOK(int, creat, (const char *path, mode_t mode))
{
    return GUARDED("creat", SYS_openat, AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
ALIAS(creat64, creat);

/* A handle has no name until it is opened, which O_PATH does without giving access. */
HOOK(int, open_by_handle_at, (int mount, struct file_handle *handle, int flags))
{
    int fd = (int)sys_call(SYS_open_by_handle_at, mount, handle, O_PATH | O_CLOEXEC);
    if (failed(fd))
        return -1;
    int error = guard_permit_open("open_by_handle_at", AT_FDCWD, own_descriptor_path(fd).text,
                                  flags & ~O_NOFOLLOW);
    sys_close(fd);
    return failed(error) ? -1 : NEXT(open_by_handle_at)(mount, handle, flags);
}

HOOK(int, posix_openpt, (int flags))
{
    return GUARDED("posix_openpt", SYS_openat, AT_FDCWD, "/dev/ptmx", flags);
}

HOOK(int, getpt, (void))
{
    return GUARDED("getpt", SYS_openat, AT_FDCWD, "/dev/ptmx", O_RDWR);
}

HOOK(int, openpty,
     (int *master, int *slave, char *name, const struct termios *modes, const struct winsize *size))
{
    if (failed(guard_permit_open("openpty", AT_FDCWD, "/dev/ptmx", O_RDWR)))
        return -1;
    return NEXT(openpty)(master, slave, name, modes, size);
}

HOOK(int, forkpty,
     (int *master, char *name, const struct termios *modes, const struct winsize *size))
{
    if (failed(guard_permit_open("forkpty", AT_FDCWD, "/dev/ptmx", O_RDWR)))
        return -1;
    return NEXT(forkpty)(master, name, modes, size);
}
