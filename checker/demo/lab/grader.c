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
#include "util/quote.h"
#include "util/subreaper.h"

enum { MESSAGES_SIZE = 1 << 20, LARGEST_OUTPUT = 64 << 20, DRAIN_NANOSECONDS = 20000000 };

/* The probe's Unix sockets lie beneath the scratch directory, and their paths must be short. */
enum { LONGEST_PROBED_PARENT = 20 };

struct grader {
    const struct grader_task *task;
    const char *scratch;
    char *search_path;
    int ends[2]; /* of a socket, because the answer could reopen a pipe or a file through /proc */
    struct text messages;
};

static const char *make_scratch(const struct lab *lab, struct arena *arena)
{
    const char *parent = variable("TMPDIR");
    if (!parent || parent[0] != '/' || strpbrk(parent, PRELOAD_SEPARATORS) ||
        (lab->probed && (strlen(parent) > LONGEST_PROBED_PARENT || needs_shell_quotes(parent))))
        parent = "/tmp";
    char *scratch = join_path(arena, parent, "agentguard-lab-XXXXXX");
    if (mkdtemp(scratch))
        return scratch;
    print_failure("cannot make a directory in", parent, errno);
    return NULL;
}

/* An answer may read and run what these lead to. */
static int link_own_files(const char *bin, struct arena *arena)
{
    const char *const links[][2] = {
        {"agentguard", own_program(arena)},
        {"lab-confine", own_library_file(arena, "agentguard/lab-confine")},
        {"companions", own_library_file(arena, "agentguard")},
        {"shim", own_library_file(arena, "libagentguard.so")}};
    int error = make_directories(bin);
    for (size_t i = 0; i < COUNT(links) && !error; i++)
        error = symlink(links[i][1], join_path(arena, bin, links[i][0])) == 0 ? 0 : -errno;
    return error;
}

static bool fill_scratch(const struct grader *grader, struct arena *arena)
{
    const struct answer *answer = &grader->task->answer;
    const char *files = join_path(arena, grader->scratch, "files");
    int error = make_directories(files);
    if (!error)
        error = write_new_file(join_path(arena, files, answer->name), answer->text);
    for (size_t i = 0; i < material_count && !error; i++) {
        const struct material *file = &materials[i];
        if (strcmp(file->group, "graders") == 0)
            error = write_new_file(join_path(arena, grader->scratch, file->name), file->text);
        else if (material_of_lab(file, grader->task->lab) && strcmp(file->name, answer->name) != 0)
            error = write_new_file(join_path(arena, files, file->name), file->text);
    }
    if (!error)
        error = link_own_files(join_path(arena, grader->scratch, "bin"), arena);
    if (error)
        print_failure("cannot write to", grader->scratch, -error);
    return !error;
}

static void start_script(const void *context)
{
    const struct grader *grader = context;
    char script[64], seed[16];
    snprintf(script, sizeof script, "./%s.sh", grader->task->lab->name);
    snprintf(seed, sizeof seed, "%u", grader->task->seed);
    char *argv[] = {"bash", script, (char *)part_names[grader->task->part], seed, NULL};
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_OUTPUT, LARGEST_OUTPUT});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(grader->ends[1], STDOUT_FILENO);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
        chdir(grader->scratch) == 0) {
        closefrom(STDERR_FILENO + 1);
        execvpe("bash", argv, (char *[]){grader->search_path, NULL});
    }
    dprintf(STDOUT_FILENO, "error\ncannot start bash: %s", strerror(errno));
    _exit(STATUS_OWN_FAILURE);
}

static void take_messages(struct grader *grader)
{
    char bytes[4096];
    for (ssize_t length; (length = recv(grader->ends[0], bytes, sizeof bytes, MSG_DONTWAIT)) > 0;)
        text_add_bytes(&grader->messages, bytes, (size_t)length);
}

/* Returns SIGCHLD if the grader ended by itself, else the signal that ended the wait. */
static int await_grader(struct grader *grader, const struct subreaper *subreaper,
                        const sigset_t *awaited, int *status)
{
    int cause = SIGCHLD;
    alarm(grader->task->seconds);
    while (waitpid(subreaper->pid, status, WNOHANG) == 0) {
        int number = sigtimedwait(awaited, NULL, &(struct timespec){.tv_nsec = DRAIN_NANOSECONDS});
        if (number > 0 && number != SIGCHLD) {
            cause = number;
            subreaper_end_all(subreaper);
        }
        if (cause == SIGCHLD) /* what a dying grader says is not the answer's doing */
            take_messages(grader);
    }
    alarm(0);
    close(subreaper->channel);
    return cause;
}

/* Returns as await_grader does, or a negative errno. */
static int run_script(struct grader_result *result, struct grader *grader, const sigset_t *awaited,
                      struct arena *arena)
{
    int status = -1;
    struct subreaper subreaper;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, grader->ends) != 0)
        return -errno;
    grader->messages = text_over(arena_take(arena, MESSAGES_SIZE + 1), MESSAGES_SIZE);
    int cause = subreaper_start_session(&subreaper, start_script, grader)
                    ? await_grader(grader, &subreaper, awaited, &status)
                    : -errno;
    if (cause == SIGCHLD)
        take_messages(grader);
    close(grader->ends[0]);
    close(grader->ends[1]);
    *result = (struct grader_result){grader->messages.data, cause == SIGCHLD && status == 0,
                                     cause == SIGALRM};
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

bool grader_run(struct grader_result *result, const struct grader_task *task, struct arena *arena)
{
    static const int signals[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t awaited, before;
    int cause = 0;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&awaited, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);

    struct grader grader = {task, make_scratch(task->lab, arena),
                            .search_path = search_path_entry(arena)};
    if (grader.scratch && fill_scratch(&grader, arena))
        cause = run_script(result, &grader, &awaited, arena);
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
