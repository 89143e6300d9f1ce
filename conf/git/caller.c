#include "git/caller.h"

#include "base/proc_path.h"
#include "base/sys.h"
#include "base/text.h"

enum { PROGRAM_SIZE = 512 };

static const char *program_name(const struct caller *caller, char path[PROGRAM_SIZE])
{
    struct proc_path link = proc_path(caller->thread, "exe");
    const char *name = caller->thread ? link.text : "/proc/self/exe";
    return sys_readlink(AT_FDCWD, name, path, PROGRAM_SIZE) < 0 ? "" : last_component(path);
}

bool caller_is_git(const struct caller *caller)
{
    char path[PROGRAM_SIZE];
    const char *name = program_name(caller, path);
    return strcmp(name, "git") == 0 || starts_with(name, "git-");
}

bool is_shell_name(const char *name)
{
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", "ksh", "fish", "busybox"};
    for (size_t i = 0; i < COUNT(shells); i++)
        if (strcmp(name, shells[i]) == 0)
            return true;
    return false;
}

bool caller_is_shell(const struct caller *caller)
{
    char path[PROGRAM_SIZE];
    return is_shell_name(program_name(caller, path));
}

bool caller_is_called(const struct caller *caller, const char *name)
{
    char path[PROGRAM_SIZE];
    return strcmp(program_name(caller, path), name) == 0;
}
