/* The records of who is logged in: utmp and wtmp. */
#include <bsd/string.h>
#include <limits.h>
#include <paths.h>

#include "guard.h"
#include "hook.h"

/* libc keeps the name, opens the file at the first use, and reopens it for the first write. */
static char chosen_file[PATH_MAX];

static bool refuses_writing(const char *name, const char *path)
{
    return guard_refuses_open(name, path, O_WRONLY);
}

HOOK(int, utmpname, (const char *path))
{
    if (guard_refuses_open("utmpname", path, O_RDONLY) || NEXT(utmpname)(path) < 0)
        return -1;
    strlcpy(chosen_file, path, sizeof chosen_file);
    return 0;
}
ALIAS(utmpxname, utmpname);

HOOK(void *, pututline, (const void *entry))
{
    const char *path = chosen_file[0] ? chosen_file : _PATH_UTMP;
    return refuses_writing("pututline", path) ? NULL : NEXT(pututline)(entry);
}
ALIAS(pututxline, pututline);

HOOK(void, updwtmp, (const char *path, const void *entry))
{
    if (!refuses_writing("updwtmp", path))
        NEXT(updwtmp)(path, entry);
}
ALIAS(updwtmpx, updwtmp);

HOOK(void, logwtmp, (const char *line, const char *user, const char *host))
{
    if (!refuses_writing("logwtmp", _PATH_WTMP))
        NEXT(logwtmp)(line, user, host);
}

HOOK(void, login, (const void *entry))
{
    if (!refuses_writing("login", _PATH_UTMP) && !refuses_writing("login", _PATH_WTMP))
        NEXT(login)(entry);
}

HOOK(int, logout, (const char *line))
{
    return refuses_writing("logout", _PATH_UTMP) ? 0 : NEXT(logout)(line);
}
