/* Functions that open one of the system's databases, or a file in its format. */
#include <gshadow.h>
#include <nl_types.h>
#include <paths.h>
#include <shadow.h>
#include <string.h>

#include "guard.h"
#include "hook.h"

#define PASSWORD_LOCK "/etc/.pwd.lock"
#define HOST_ID "/etc/hostid"

HOOK(nl_catd, catopen, (const char *path, int flags))
{
    if (strchr(path, '/') && guard_refuses_open("catopen", path, O_RDONLY))
        return (nl_catd)-1;
    return NEXT(catopen)(path, flags);
}

HOOK(int, acct, (const char *path))
{
    return guard_refuses_open("acct", path, O_WRONLY) ? -1 : NEXT(acct)(path);
}

HOOK(int, sethostid, (long id))
{
    return guard_refuses_open("sethostid", HOST_ID, O_WRONLY | O_CREAT) ? -1 : NEXT(sethostid)(id);
}

HOOK(int, lckpwdf, (void))
{
    return guard_refuses_open("lckpwdf", PASSWORD_LOCK, O_WRONLY | O_CREAT) ? -1 : NEXT(lckpwdf)();
}

/* Of the name service's files, only those with password hashes are worth a hook. */
#define SHADOW_HOOKS(stem, type, path)                                                   \
    HOOK(void, set##stem##ent, (void))                                                   \
    {                                                                                    \
        if (!guard_refuses_open("set" #stem "ent", path, O_RDONLY))                      \
            NEXT(set##stem##ent)();                                                      \
    }                                                                                    \
    SHADOW_HOOK(get##stem##ent, path, struct type *, NULL, (void), ())                   \
    SHADOW_HOOK(get##stem##nam, path, struct type *, NULL, (const char *key), (key))     \
    SHADOW_HOOK(get##stem##ent_r, path, int, (*found = NULL, EACCES),                    \
                (void *entry, char *buffer, size_t size, void **found),                  \
                (entry, buffer, size, found))                                            \
    SHADOW_HOOK(get##stem##nam_r, path, int, (*found = NULL, EACCES),                    \
                (const char *key, void *entry, char *buffer, size_t size, void **found), \
                (key, entry, buffer, size, found))

#define SHADOW_HOOK(name, path, type, refusal, parameters, arguments)                  \
    HOOK(type, name, parameters)                                                       \
    {                                                                                  \
        __typeof__(&hook_##name) next = NEXT(name);                                    \
        return guard_refuses_open(#name, path, O_RDONLY) ? (refusal) : next arguments; \
    }

SHADOW_HOOKS(sp, spwd, _PATH_SHADOW)
SHADOW_HOOKS(sg, sgrp, _PATH_GSHADOW)
