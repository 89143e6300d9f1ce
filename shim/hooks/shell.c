/* Functions that start a shell from `environ`. */
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "base/status.h"
#include "base/text.h"
#include "guard.h"
#include "hook.h"
#include "state.h"

static int permit_shell(const char *name, const char *command)
{
    const char *argv[] = {"sh", "-c", command, NULL};
    int error = GUARD_PERMIT(name, SYS_execve, _PATH_BSHELL, argv);
    if (!error)
        shim_repair_environ();
    return error;
}

HOOK(int, system, (const char *command))
{
    if (failed(permit_shell("system", command ? command : "exit 0")))
        return command ? W_EXITCODE(STATUS_NOT_FOUND, 0) : 0;
    return NEXT(system)(command);
}

HOOK(FILE *, popen, (const char *command, const char *mode))
{
    return failed(permit_shell("popen", command)) ? NULL : NEXT(popen)(command, mode);
}
ALIAS(_IO_popen, popen);

/* True for a name that libc found by listing a directory which may not be read. */
static bool came_from_refused_listing(const char *word, const char *words)
{
    struct stat status;
    if (strstr(words, word) || sys_stat(AT_FDCWD, word, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    char *directory = strndup(word, (size_t)(last_component(word) - word));
    bool refused =
        !directory || guard_permit_open("wordexp", AT_FDCWD, *directory ? directory : ".",
                                        O_RDONLY | O_DIRECTORY) == -EACCES;
    free(directory);
    return refused;
}

static void drop_refused_matches(wordexp_t *result, size_t first, const char *words)
{
    char **found = result->we_wordv + result->we_offs;
    size_t kept = first;
    for (size_t i = first; i < result->we_wordc; i++) {
        if (came_from_refused_listing(found[i], words))
            free(found[i]);
        else
            found[kept++] = found[i];
    }
    found[kept] = NULL;
    result->we_wordc = kept;
}

HOOK(int, wordexp, (const char *words, wordexp_t *result, int flags))
{
    bool substitutes = !(flags & WRDE_NOCMD) && (strstr(words, "$(") || strchr(words, '`'));
    if (substitutes && failed(permit_shell("wordexp", words)))
        flags |= WRDE_NOCMD;
    size_t first = (flags & (WRDE_APPEND | WRDE_REUSE)) == WRDE_APPEND ? result->we_wordc : 0;
    int error = NEXT(wordexp)(words, result, flags);
    if (!error && strpbrk(words, "*?["))
        drop_refused_matches(result, first, words);
    return error;
}
