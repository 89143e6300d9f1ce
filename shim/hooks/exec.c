/* The exec family. These run after vfork and on small stacks, so they keep next to nothing. */
#include <paths.h>
#include <stdarg.h>
#include <unistd.h>

#include "child.h"
#include "guard.h"
#include "hook.h"
#include "syscalls/search.h"

struct command {
    const char *name;
    char *const *argv;
    char *const *environment;
};

static int run_as_script(const struct command *command, const char *path)
{
    size_t count = 0;
    while (command->argv && command->argv[count])
        count++;
    const char *argv[count + 3];
    argv[0] = _PATH_BSHELL;
    argv[1] = path;
    argv[2] = NULL;
    for (size_t i = 1; i <= count; i++)
        argv[i + 1] = command->argv[i];
    return (int)GUARD_CALL(command->name, SYS_execve, argv[0], argv, command->environment);
}

static int try_exec(void *context, const char *path)
{
    const struct command *command = context;
    int error =
        (int)GUARD_CALL(command->name, SYS_execve, path, command->argv, command->environment);
    return error == -ENOEXEC ? run_as_script(command, path) : error;
}

static int exec_searching(const char *file, struct command command)
{
    return (int)with_errno(search_path(file, child_search_list(), try_exec, &command));
}

HOOK(int, execve, (const char *path, char *const argv[], char *const environment[]))
{
    return GUARDED("execve", SYS_execve, path, argv, environment);
}

HOOK(int, execveat,
     (int dir, const char *path, char *const argv[], char *const environment[], int flags))
{
    return GUARDED("execveat", SYS_execveat, dir, path, argv, environment, flags);
}

HOOK(int, fexecve, (int fd, char *const argv[], char *const environment[]))
{
    if (fd < 0 || !argv || !environment)
        return (int)with_errno(-EINVAL);
    return GUARDED("fexecve", SYS_execveat, fd, "", argv, environment, AT_EMPTY_PATH);
}

HOOK(int, execv, (const char *path, char *const argv[]))
{
    return GUARDED("execv", SYS_execve, path, argv, environ);
}

HOOK(int, execvp, (const char *file, char *const argv[]))
{
    return exec_searching(file, (struct command){"execvp", argv, environ});
}

HOOK(int, execvpe, (const char *file, char *const argv[], char *const environment[]))
{
    return exec_searching(file, (struct command){"execvpe", argv, environment});
}

enum list_form { LIST_PLAIN, LIST_SEARCHING, LIST_WITH_ENVIRONMENT };

static int exec_list(enum list_form form, const char *path, char *first, va_list rest)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; count++)
        argument = va_arg(counting, char *);
    va_end(counting);
    char *argv[count];
    argv[0] = first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    if (form == LIST_SEARCHING)
        return exec_searching(path, (struct command){"execlp", argv, environ});
    if (form == LIST_PLAIN)
        return GUARDED("execl", SYS_execve, path, argv, environ);
    return GUARDED("execle", SYS_execve, path, argv, va_arg(rest, char **));
}

#define LIST_HOOK(name, form)                             \
    HOOK(int, name, (const char *path, char *first, ...)) \
    {                                                     \
        va_list rest;                                     \
        va_start(rest, first);                            \
        int result = exec_list(form, path, first, rest);  \
        va_end(rest);                                     \
        return result;                                    \
    }

LIST_HOOK(execl, LIST_PLAIN)
LIST_HOOK(execlp, LIST_SEARCHING)
LIST_HOOK(execle, LIST_WITH_ENVIRONMENT)
