/*
 * dlopen. The loader takes its search path from the caller's address, so each hook must end in a
 * jump and not a call. The build always optimises this file for that reason.
 */
#include <string.h>

#include "guard.h"
#include "hook.h"

/* A refused library is swapped for a name that cannot load, so that dlerror has a message. */
__attribute__((noinline)) static const char *name_to_load(const char *name, const char *path)
{
    bool is_path = path && strchr(path, '/') && !strchr(path, '$');
    if (is_path && guard_refuses_open(name, path, O_RDONLY))
        return "/proc/(Permission denied by agentguard)";
    return path;
}

HOOK(void *, dlopen, (const char *path, int flags))
{
    return NEXT(dlopen)(name_to_load("dlopen", path), flags);
}

HOOK(void *, dlmopen, (Lmid_t space, const char *path, int flags))
{
    return NEXT(dlmopen)(space, name_to_load("dlmopen", path), flags);
}
