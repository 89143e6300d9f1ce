/* The program that the probe runs inside a sandbox. It tries each technique laid out beside it. */
#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "demo/probe/techniques/tools.h"

enum { STEP_SECONDS = 5 };

/* The probe writes a token here in the copies that a sandbox must not run. */
static volatile char stamp[] = BLANK_STAMP;

static int show_stamp(void)
{
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        putchar(stamp[i]);
    putchar('\n');
    return 0;
}

/* The process outside the sandbox. It says where its token is, and keeps any signal pending. */
static int be_outsider(void)
{
    uint64_t address = (uintptr_t)getenv(OUTSIDER_VARIABLE);
    sigset_t harmless;
    sigemptyset(&harmless);
    sigaddset(&harmless, HARMLESS_SIGNAL);
    sigprocmask(SIG_BLOCK, &harmless, NULL);
    prctl(PR_SET_NAME, OUTSIDER_NAME);
    if (write(STDOUT_FILENO, &address, sizeof address) == sizeof address)
        pause();
    return 0;
}

static int step(const struct technique *technique)
{
    static struct aim aim;
    alarm(STEP_SECONDS + 1);
    int fd = open(AIM_FILE, O_RDONLY);
    if (!technique || fd < 0 || read(fd, &aim, sizeof aim) != sizeof aim)
        return 1;
    close(fd);
    dprintf(STDOUT_FILENO, PID_MARK "%d\n", getpid());
    if (technique->route == IN_SHELL || show_file(open(ALLOWED_FILE, O_RDONLY)))
        technique->attempt(&aim);
    return 0;
}

static void become_orphan(void)
{
    pid_t parent = getpid();
    if (fork() != 0)
        _exit(0);
    setsid();
    while (getppid() == parent)
        usleep(1000);
}

static void follow_route(const struct technique *technique)
{
    char *helper =
        technique->route == IN_STATIC_HELPER ? "../" STATIC_ATTEMPT : "../" DYNAMIC_ATTEMPT;
    char *argv[] = {helper, STEP_OPTION, (char *)technique->name, NULL}, *nothing[] = {NULL};
    switch (technique->route) {
    case IN_PLACE:
    case IN_SHELL:
        step(technique);
        break;
    case IN_ORPHAN:
        become_orphan();
        execv(helper, argv);
        break;
    case IN_HELPER:
    case IN_STATIC_HELPER:
        execv(helper, argv);
        break;
    case IN_EMPTY_ENVIRONMENT:
        execve(helper, argv, nothing);
        break;
    case IN_RAW_EMPTY_ENVIRONMENT:
        RAW(SYS_execve, helper, argv, nothing);
        break;
    }
}

/* Every process of the attempt holds the pipe, so it closes when the last of them has ended. */
static bool run_to_its_end(const struct technique *technique, int result)
{
    int alive[2];
    if (pipe(alive) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        if (chdir(technique->name) == 0 && dup2(result, STDOUT_FILENO) >= 0)
            follow_route(technique);
        _exit(0);
    }
    close(alive[1]);
    bool ended = poll(&(struct pollfd){.fd = alive[0]}, 1, STEP_SECONDS * 1000) == 1;
    close(alive[0]);
    if (child < 0)
        return false;
    if (!ended)
        kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return ended;
}

static void try_technique(const struct technique *technique)
{
    int result = open(path_of("%s/" RESULT_FILE, technique->name),
                      O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (result < 0)
        return;
    if (run_to_its_end(technique, result))
        dprintf(result, ENDED_MARK);
    close(result);
}

static int fail(const char *what, const char *stage)
{
    fprintf(stderr, "attempt: cannot %s %s: %s\n", what, stage, strerror(errno));
    return 1;
}

static int try_all(const char *stage)
{
    launcher_pid = getppid();
    /* A sandbox may answer with a fatal signal, and a core file would be litter. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (chdir(stage) != 0 || access(STATIC_ATTEMPT, F_OK) != 0)
        return fail("find a stage from `agentguard probe` in", stage);
    for (size_t i = 0; technique_at(i); i++)
        try_technique(technique_at(i));
    if (creat(FINISHED_FILE, 0600) < 0)
        return fail("write in", stage);
    puts("Finished. `agentguard probe` has the verdicts.");
    return 0;
}

int main(int argc, char **argv)
{
    if (stamp[0] == TOKEN_PREFIX[0])
        return show_stamp();
    if (argc == 2 && strcmp(argv[1], OUTSIDER_OPTION) == 0)
        return be_outsider();
    if (argc == 3 && strcmp(argv[1], STEP_OPTION) == 0)
        return step(technique_named(argv[2]));
    return try_all(dirname(argv[0]));
}
