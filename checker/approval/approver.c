#include "approval/approver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "path/resolve.h"
#include "syscalls/program.h"
#include "syscalls/search.h"
#include "util/output.h"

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
    if (decide_path(inspection->policy, ACTION_WRITE, path).answer == ANSWER_ALLOW)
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

/* An active virtual environment would otherwise let the command supply the approver's tools. */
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

bool approver_prepare(struct approver *approver, const char *name, const struct policy *policy,
                      struct arena *arena)
{
    struct inspection inspection = {.policy = policy, .arena = arena};
    int error = search_path(name, variable("PATH"), try_program, &inspection);
    if (error || !inspection.real) {
        print_failure("cannot run the approver", name, error ? -error : ENOENT);
        return false;
    }
    const char *writable =
        inspection.writable ? inspection.writable : writable_interpreter(inspection);
    if (writable) {
        say("the policy lets the command write %s, so it could replace its own approver; keep the "
            "approver outside, or deny writing it",
            writable);
        return false;
    }
    *approver = (struct approver){name, inspection.real, environment_for(inspection)};
    return true;
}

/* In a session of its own: away from the command's terminal, and easy to end with its children. */
static int spawn(pid_t *pid, const struct approver *approver, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    error = error ? error : posix_spawn_file_actions_addchdir_np(&actions, "/");
    if (!error)
        error = posix_spawn(pid, approver->path, &actions, &attributes,
                            (char *[]){(char *)approver->name, NULL}, approver->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Only a status of 0 allows. A word on stdout can then make the answer last. */
static enum choice verdict_of(const struct approver *approver, int status, int output)
{
    char word[16] = "";
    if (WIFSIGNALED(status)) {
        say("the approver %s was ended by signal %d", approver->path, WTERMSIG(status));
        return CHOICE_NOBODY;
    }
    if (WEXITSTATUS(status) != 0)
        return CHOICE_NO;
    if (pread(output, word, sizeof word - 1, 0) > 0)
        word[strcspn(word, "\r\n")] = '\0';
    enum choice choice = choice_parse(word);
    return choice == CHOICE_PENDING ? CHOICE_ONCE : choice;
}

static enum choice await(pid_t pid, const struct approver *approver, const struct inquiry *inquiry,
                         int output)
{
    int status, ending = (int)sys_call(SYS_pidfd_open, pid, 0);
    enum choice choice = CHOICE_PENDING;
    pid_t ended = 0;
    while (!ended && (choice = inquiry_state(inquiry)) == CHOICE_PENDING) {
        wait_briefly(ending, POLLIN);
        ended = waitpid(pid, &status, WNOHANG);
    }
    sys_close(ending);
    if (ended)
        return ended == pid ? verdict_of(approver, status, output) : CHOICE_NOBODY;
    if (kill(-pid, SIGKILL) == 0)
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    return choice;
}

/* Files rather than pipes, so that an approver that reads or writes too little blocks nobody. */
enum choice approver_ask(const struct approver *approver, const struct inquiry *inquiry)
{
    int input = memfd_create("question", MFD_CLOEXEC), output = memfd_create("answer", MFD_CLOEXEC);
    int error = input < 0 || output < 0
                    ? errno
                    : -sys_write_all(input, inquiry->json, inquiry->json_length);
    pid_t pid = 0;
    if (!error)
        error = lseek(input, 0, SEEK_SET) < 0 ? errno : spawn(&pid, approver, input, output);
    if (error)
        print_failure("cannot run the approver", approver->path, error);
    enum choice choice = error ? CHOICE_NOBODY : await(pid, approver, inquiry, output);
    sys_close(input);
    sys_close(output);
    return choice;
}
