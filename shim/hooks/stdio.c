/* Streams. Each is built round a descriptor from the guard, so that it is pinned like any open. */
#include <stdio.h>

#include <paths.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "base/proc_path.h"
#include "base/text.h"
#include "guard.h"
#include "hook.h"
#include "state.h"
#include "syscalls/hook_message.h"

enum { MODE_LETTERS = 7, NEW_FILE_MODE = 0666 };

static bool mode_has(const char *mode, char letter)
{
    return memchr(mode, letter, strnlen(mode, MODE_LETTERS)) != NULL;
}

static int flags_for(const char *mode)
{
    int flags = O_RDONLY;
    if (mode[0] == 'w' || mode[0] == 'a')
        flags = O_WRONLY | O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
    else if (mode[0] != 'r')
        return -EINVAL;
    if (mode_has(mode, '+'))
        flags = (flags & ~O_ACCMODE) | O_RDWR;
    return flags | (mode_has(mode, 'x') ? O_EXCL : 0) | (mode_has(mode, 'e') ? O_CLOEXEC : 0);
}

static int open_for_stream(const char *name, const char *path, const char *mode)
{
    int flags = flags_for(mode);
    if (flags < 0)
        return flags;
    int fd = mode_has(mode, 'c') ? guard_open_uncancellable(name, path, flags, NEW_FILE_MODE)
                                 : guard_open(name, AT_FDCWD, path, flags, NEW_FILE_MODE);
    if (fd >= 0 && flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY)
        sys_call(SYS_lseek, fd, 0, SEEK_END);
    return fd;
}

static FILE *open_stream(const char *name, const char *path, const char *mode)
{
    int fd = open_for_stream(name, path, mode);
    if (failed(fd))
        return NULL;
    const char plain_mode[] = {mode[0], mode_has(mode, '+') ? '+' : '\0', '\0'};
    FILE *stream = fdopen(fd, plain_mode);
    if (!stream)
        sys_close(fd);
    return stream;
}

/* fdopen cannot take a character set, or make a stream that is no cancellation point. */
static bool only_libc_can_open(const char *mode)
{
    return flags_for(mode) >= 0 && (strstr(mode, ",ccs=") || mode_has(mode, 'c'));
}

HOOK(FILE *, fopen, (const char *path, const char *mode))
{
    if (!only_libc_can_open(mode))
        return open_stream("fopen", path, mode);
    if (failed(guard_permit_open("fopen", AT_FDCWD, path, flags_for(mode))))
        return NULL;
    return NEXT(fopen)(path, mode);
}
ALIAS(fopen64, fopen);
ALIAS(_IO_fopen, fopen);

HOOK(FILE *, setmntent, (const char *path, const char *mode))
{
    if (guard_refuses_open("setmntent", path, flags_for(mode)))
        return NULL;
    return NEXT(setmntent)(path, mode);
}
ALIAS(__setmntent, setmntent);

static int open_replacement(const char *path, const char *mode, int old_fd)
{
    struct proc_path link = own_descriptor_path(old_fd);
    int fd = open_for_stream("freopen", path ? path : link.text, mode);
    if (fd < 0 || fd != old_fd)
        return fd;
    /* The stream's descriptor had been closed, and libc is about to reuse its number. */
    int moved = (int)sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, fd + 1);
    sys_close(fd);
    return moved;
}

/* libc resets the stream on /dev/null, and the real descriptor is then slipped under it. */
HOOK(FILE *, freopen, (const char *path, const char *mode, FILE *stream))
{
    if (!shim_judges())
        return NEXT(freopen)(path, mode, stream);
    char null_mode[64];
    int flags = flags_for(mode), saved_errno = errno;
    if (__fwriting(stream))
        fflush(stream);
    int fd = open_replacement(path, mode, fileno(stream));
    struct text copy = TEXT_OVER(null_mode);
    text_add(&copy, mode);
    for (char *exclusive; (exclusive = memchr(null_mode, 'x', strnlen(null_mode, MODE_LETTERS)));)
        *exclusive = 'b';
    if (fd >= 0 && shim_is_supervised())
        hook_send_judged(_PATH_DEVNULL);
    /* A failed freopen still closes the stream, which the empty name brings about. */
    FILE *result = NEXT(freopen)(fd < 0 ? "" : _PATH_DEVNULL, null_mode, stream);
    if (failed(fd))
        return NULL;
    if (result) {
        sys_call(SYS_dup3, fd, fileno(result), flags & O_CLOEXEC);
        errno = saved_errno;
    }
    sys_close(fd);
    return result;
}
ALIAS(freopen64, freopen);
