/* Named shared memory, semaphores and message queues, which are files under /dev. */
#include <limits.h>
#include <semaphore.h>
#include <stdarg.h>

#include "base/text.h"
#include "guard.h"
#include "hook.h"

struct shared_path {
    char text[NAME_MAX + sizeof "/dev/shm/sem."];
};

/* False for a name that libc will reject by itself. */
static bool shared_path(struct shared_path *path, const char *prefix, const char *name)
{
    struct text text = TEXT_OVER(path->text);
    name += strspn(name, "/");
    text_add(&text, "/dev/shm/");
    text_add(&text, prefix);
    text_add(&text, name);
    return name[0] && !strchr(name, '/') && !text.overflowed;
}

static bool refuses_open(const char *call, const char *prefix, const char *name, int flags)
{
    struct shared_path path;
    return shared_path(&path, prefix, name) &&
           failed(guard_permit_open(call, AT_FDCWD, path.text, flags | O_NOFOLLOW));
}

static bool refuses_unlink(const char *call, const char *prefix, const char *name)
{
    struct shared_path path;
    return shared_path(&path, prefix, name) &&
           failed(GUARD_PERMIT(call, SYS_unlinkat, AT_FDCWD, path.text));
}

HOOK(int, shm_open, (const char *name, int flags, mode_t mode))
{
    return refuses_open("shm_open", "", name, flags) ? -1 : NEXT(shm_open)(name, flags, mode);
}

HOOK(int, shm_unlink, (const char *name))
{
    return refuses_unlink("shm_unlink", "", name) ? -1 : NEXT(shm_unlink)(name);
}

HOOK(sem_t *, sem_open, (const char *name, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    if (refuses_open("sem_open", "sem.", name, O_RDWR | (flags & (O_CREAT | O_EXCL))))
        return SEM_FAILED;
    return NEXT(sem_open)(name, flags, mode, value);
}

HOOK(int, sem_unlink, (const char *name))
{
    return refuses_unlink("sem_unlink", "sem.", name) ? -1 : NEXT(sem_unlink)(name);
}

HOOK(int, mq_open, (const char *name, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    const void *attributes = flags & O_CREAT ? va_arg(rest, void *) : NULL;
    va_end(rest);
    if (name[0] != '/')
        return (int)with_errno(-EINVAL);
    return GUARDED("mq_open", SYS_mq_open, name + 1, flags, mode, attributes);
}

HOOK(int, __mq_open_2, (const char *name, int flags))
{
    return flags & O_CREAT ? NEXT(__mq_open_2)(name, flags) : hook_mq_open(name, flags);
}

HOOK(int, mq_unlink, (const char *name))
{
    long result = name[0] == '/' ? GUARD_CALL("mq_unlink", SYS_mq_unlink, name + 1) : -EINVAL;
    return (int)with_errno(result == -EPERM ? -EACCES : result);
}
