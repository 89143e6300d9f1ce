/* Rarely used functions that open a file of the caller's choosing. */
#include <nl_types.h>
#include <string.h>

#include "guard.h"
#include "hook.h"

static bool refuses(const char *name, const char *path, int flags)
{
    return path && guard_permit_open(name, AT_FDCWD, path, flags) == -EACCES && failed(-EACCES);
}

HOOK(nl_catd, catopen, (const char *path, int flags))
{
    if (strchr(path, '/') && refuses("catopen", path, O_RDONLY))
        return (nl_catd)-1;
    return NEXT(catopen)(path, flags);
}

HOOK(void, updwtmp, (const char *path, const void *entry))
{
    if (!refuses("updwtmp", path, O_WRONLY))
        NEXT(updwtmp)(path, entry);
}
ALIAS(updwtmpx, updwtmp);

/* The file is opened later, for reading first. */
HOOK(int, utmpname, (const char *path))
{
    return refuses("utmpname", path, O_RDONLY) ? -1 : NEXT(utmpname)(path);
}
ALIAS(utmpxname, utmpname);

HOOK(int, acct, (const char *path))
{
    return refuses("acct", path, O_WRONLY) ? -1 : NEXT(acct)(path);
}
