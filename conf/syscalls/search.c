#include "syscalls/search.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

/* The buffer is no longer than it must be: exec runs on very small stacks. */
static int try_directory(const char *directory, size_t length, const char *name,
                         program_attempt *attempt, void *context)
{
    char path[length + strlen(name) + 2];
    char *end = mempcpy(path, directory, length);
    stpcpy(stpcpy(end, length ? "/" : ""), name);
    return attempt(context, path);
}

static bool search_goes_on(int error)
{
    return error == EACCES || error == ENOENT || error == ESTALE || error == ENOTDIR ||
           error == ENODEV || error == ETIMEDOUT;
}

int search_path(const char *name, const char *list, program_attempt *attempt, void *context)
{
    if (!name[0] || strchr(name, '/'))
        return name[0] ? attempt(context, name) : -ENOENT;
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    bool refused = false;
    int result = -ENOENT;
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        size_t length = strcspn(list, ":");
        if (length < PATH_MAX)
            result = try_directory(list, length, name, attempt, context);
        if (!search_goes_on(-result))
            return result;
        refused |= result == -EACCES;
        if (!*(list += length))
            return refused ? -EACCES : result;
    }
}
