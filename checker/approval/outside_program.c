#include "approval/outside_program.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "path/resolve.h"
#include "policy/decide.h"
#include "syscalls/program.h"
#include "syscalls/search.h"
#include "util/say.h"

struct inspection {
    const struct policy *policy;
    struct arena *arena;
    const char *real;
    const char *writable; /* the file, or a symlink on the way, that the command could replace */
};

static int note_if_writable(void *context, const char *path, pid_t proc_link_owner)
{
    struct inspection *inspection = context;
    (void)proc_link_owner;
    if (decide_path(inspection->policy, ACTION_WRITE, path).kind == VERDICT_ALLOW)
        inspection->writable = arena_copy(inspection->arena, path);
    return 0;
}

static int inspect(struct inspection *inspection, const char *path)
{
    struct caller caller = {.meet_link = note_if_writable, .context = inspection};
    struct resolved_path resolved;
    struct resolve_space space;
    inspection->writable = NULL;
    int error =
        resolve(&resolved, &caller, AT_FDCWD, path, RESOLVE_FOLLOW | RESOLVE_IMAGINE, &space);
    if (error)
        return error;
    inspection->real = arena_copy(inspection->arena, resolved.path);
    return note_if_writable(inspection, resolved.path, 0);
}

static int try_program(void *context, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || access(path, X_OK) < 0)
        return -errno;
    return S_ISREG(status.st_mode) ? inspect(context, path) : -EACCES;
}

static const char *writable_interpreter(struct inspection inspection)
{
    char interpreter[PATH_MAX];
    struct stat status;
    if (stat(inspection.real, &status) < 0 ||
        program_inspect(AT_FDCWD, inspection.real, &status, interpreter) != PROGRAM_SCRIPT)
        return NULL;
    return inspect(&inspection, interpreter) == 0 ? inspection.writable : NULL;
}

/* An active virtual environment would otherwise let the command supply the program's tools. */
static char *without_writable_directories(const char *entry, struct inspection inspection)
{
    size_t size = strlen(entry) + sizeof "/usr/bin:/bin";
    struct text kept = text_over(arena_take(inspection.arena, size), size);
    char *rest = arena_copy(inspection.arena, entry + strlen("PATH="));
    text_add(&kept, "PATH=");
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        if (directory[0] != '/' || inspect(&inspection, directory) < 0 || inspection.writable)
            continue;
        text_add(&kept, ends_with(kept.data, "=") ? "" : ":");
        text_add(&kept, directory);
    }
    text_add(&kept, ends_with(kept.data, "=") ? "/usr/bin:/bin" : "");
    return kept.data;
}

static char **environment_for(struct inspection inspection)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = arena_take(inspection.arena, (count + 1) * sizeof *environment);
    for (size_t i = 0; i < count; i++)
        environment[i] = starts_with(environ[i], "PATH=")
                             ? without_writable_directories(environ[i], inspection)
                             : environ[i];
    return environment;
}

bool outside_program_prepare(struct outside_program *program, const char *role, const char *name,
                             const struct policy *policy, struct arena *arena)
{
    struct inspection inspection = {.policy = policy, .arena = arena};
    int error = search_path(name, variable("PATH"), try_program, &inspection);
    if (error || !inspection.real) {
        say("cannot run the %s %s: %s", role, name, strerror(error ? -error : ENOENT));
        return false;
    }
    const char *writable =
        inspection.writable ? inspection.writable : writable_interpreter(inspection);
    if (writable) {
        say("the policy lets the command write %s, so it could replace its own %s; keep the "
            "%s outside, or deny writing it",
            writable, role, role);
        return false;
    }
    *program = (struct outside_program){name, inspection.real, environment_for(inspection)};
    return true;
}

void outside_program_exec(const struct outside_program *program, int input, int output,
                          const char *argument)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 || chdir("/") < 0)
        return;
    closefrom(STDERR_FILENO + 1);
    execve(program->path, (char *[]){(char *)program->name, (char *)argument, NULL},
           program->environment);
}
