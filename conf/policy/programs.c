#include "policy/programs.h"

#include "base/proc_path.h"
#include "base/sys.h"
#include "path/glob.h"
#include "policy/index.h"

enum { PROGRAM_SIZE = 512 };

const char *const role_keys[] = {"copier",      "mover",         "shell",         "git",
                                 "checkout",    "interpreter",   "resolver",      "process-lister",
                                 "home-record", "inode-checker", "venv-program",  "port",
                                 "profile",     "wrapper",       "hook-settings", "inert"};

const char *find_program(const char *list, const char *name)
{
    const char *found = NULL;
    for (const char *space = list; (space = strchr(space, ' ')); space++) {
        bool excepts = space[1] == '!';
        const char *pattern = space + 1 + excepts;
        size_t length = strcspn(pattern, " :");
        if (!glob_match(pattern, length, name, strlen(name)))
            continue;
        if (excepts)
            return NULL;
        found = pattern + length;
    }
    return found;
}

/* A live run can gain a longer list for a role, which comes later. */
const char *names_in_role(const struct policy *policy, enum role role)
{
    const char *list = "";
    FOR_RULES (rule, policy, ACTION_PROGRAM)
        if (starts_with(rule->pattern, role_keys[role]))
            list = rule->pattern;
    return list;
}

const char *program_in_role(const struct policy *policy, const char *program, enum role role)
{
    return find_program(names_in_role(policy, role), last_component(program));
}

bool caller_has_role(const struct policy *policy, const struct caller *caller, enum role role)
{
    char path[PROGRAM_SIZE];
    struct proc_path link = proc_path(caller->thread, "exe");
    const char *name = caller->thread ? link.text : "/proc/self/exe";
    return sys_readlink(AT_FDCWD, name, path, sizeof path) > 0 &&
           program_in_role(policy, path, role);
}
