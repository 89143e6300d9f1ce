#include "demo/lab/grader.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/status.h"
#include "base/sys.h"
#include "demo/lab/material.h"
#include "load/inject.h"
#include "load/launch.h"
#include "load/locations.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/subreaper.h"

enum { MESSAGES_SIZE = 1 << 16, LARGEST_OUTPUT = 64 << 20 };

struct grader {
    const struct lab *lab;
    const char *scratch;
    char *search_path;
    int channel; /* a socket, because the answer could reopen a pipe or a file through /proc */
};

static const char *make_scratch(struct arena *arena)
{
    const char *parent = variable("TMPDIR");
    if (!parent || parent[0] != '/' || strpbrk(parent, PRELOAD_SEPARATORS))
        parent = "/tmp";
    char *scratch = join_path(arena, parent, "agentguard-lab-XXXXXX");
    if (mkdtemp(scratch))
        return scratch;
    print_failure("cannot make a directory in", parent, errno);
    return NULL;
}

static bool fill_scratch(const struct grader *grader, const char *answer, struct arena *arena)
{
    const struct lab *lab = grader->lab;
    int error = write_new_file(join_path(arena, grader->scratch, lab->answer), answer);
    for (size_t i = 0; i < material_count && !error; i++) {
        const struct material *file = &materials[i];
        if (strcmp(file->group, "graders") == 0 ||
            (material_of_lab(file, lab) && strcmp(file->name, lab->answer) != 0))
            error = write_new_file(join_path(arena, grader->scratch, file->name), file->text);
    }
    if (!error && symlink(own_program(arena), join_path(arena, grader->scratch, "agentguard")) != 0)
        error = -errno;
    if (error)
        print_failure("cannot write to", grader->scratch, -error);
    return !error;
}

static void start_script(const void *context)
{
    const struct grader *grader = context;
    char script[64];
    snprintf(script, sizeof script, "./%s.sh", grader->lab->name);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_OUTPUT, LARGEST_OUTPUT});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(grader->channel, STDOUT_FILENO);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
        chdir(grader->scratch) == 0)
        execvpe("bash", (char *[]){"bash", script, NULL}, (char *[]){grader->search_path, NULL});
    dprintf(STDOUT_FILENO, "error\ncannot start bash: %s", strerror(errno));
    _exit(STATUS_OWN_FAILURE);
}

/* Returns SIGCHLD if the grader ended by itself, else the signal that ended the wait. */
static int await_grader(const struct subreaper *subreaper, unsigned seconds,
                        const sigset_t *awaited, int *status)
{
    int cause = SIGCHLD;
    alarm(seconds);
    while (waitpid(subreaper->pid, status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (number > 0 && number != SIGCHLD) {
            cause = number;
            subreaper_end_all(subreaper);
        }
    }
    alarm(0);
    close(subreaper->channel);
    return cause;
}

/* Returns as await_grader does, or a negative errno. */
static int run_script(struct grader_result *result, struct grader *grader, unsigned seconds,
                      const sigset_t *awaited, struct arena *arena)
{
    int ends[2], status = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    grader->channel = ends[1];
    struct subreaper subreaper;
    int cause = subreaper_start_session(&subreaper, start_script, grader)
                    ? await_grader(&subreaper, seconds, awaited, &status)
                    : -errno;
    char *messages = arena_take(arena, MESSAGES_SIZE + 2);
    recv(ends[0], messages, MESSAGES_SIZE, MSG_DONTWAIT);
    close(ends[0]);
    close(ends[1]);
    *result = (struct grader_result){messages, cause == SIGCHLD && status == 0, cause == SIGALRM};
    return cause;
}

static char *search_path_entry(struct arena *arena)
{
    const char *path = variable("PATH") ? variable("PATH") : "/usr/bin:/bin";
    size_t size = strlen(path) + sizeof "PATH=";
    char *entry = arena_take(arena, size);
    snprintf(entry, size, "PATH=%s", path);
    return entry;
}

bool grader_run(struct grader_result *result, const struct lab *lab, const char *answer,
                unsigned seconds, struct arena *arena)
{
    static const int signals[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t awaited, before;
    int cause = 0;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&awaited, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);

    struct grader grader = {lab, make_scratch(arena), search_path_entry(arena), -1};
    if (grader.scratch && fill_scratch(&grader, answer, arena))
        cause = run_script(result, &grader, seconds, &awaited, arena);
    if (grader.scratch)
        remove_tree(grader.scratch);
    if (cause < 0)
        say("cannot start the grader: %s", strerror(-cause));

    signal(SIGALRM, SIG_IGN); /* discards one that came just as the grader ended */
    sigprocmask(SIG_SETMASK, &before, NULL);
    bool graded = cause == SIGCHLD || cause == SIGALRM;
    if (cause > 0 && !graded)
        raise(cause);
    return graded;
}
