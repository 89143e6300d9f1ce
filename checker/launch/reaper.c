#include "launch/reaper.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/status.h"
#include "launch/process.h"

enum { PAUSE_MICROSECONDS = 10000, GENTLE_ROUNDS = 30, ALL_ROUNDS = 200, SIGNALLED_STATUS = 128 };

static void send_signal(pid_t pid, void *number)
{
    kill(pid, *(int *)number);
}

static bool children_remain(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

/* SIGTERM first, so that a sandbox can remove its own files. */
static void end_leftovers(void)
{
    for (int round = 0; round < ALL_ROUNDS && children_remain(); round++) {
        if (round == 0 || round >= GENTLE_ROUNDS)
            process_visit_descendants(getpid(), send_signal, &(int){round ? SIGKILL : SIGTERM});
        usleep(PAUSE_MICROSECONDS);
    }
}

static int await(pid_t child, const sigset_t *awaited)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child)
        if (sigwaitinfo(awaited, NULL) == SIGTERM)
            return SIGNALLED_STATUS + SIGTERM;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
}

static int reap(void (*start)(const void *context), const void *context, const sigset_t *awaited)
{
    /* Out of its parent's process group, so that it outlives even a SIGKILL sent to all of that. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child == 0) {
        setsid();
        sigprocmask(SIG_UNBLOCK, awaited, NULL);
        start(context);
    }
    int status = child > 0 ? await(child, awaited) : STATUS_OWN_FAILURE;
    end_leftovers();
    return status;
}

pid_t reaper_start(void (*start)(const void *context), const void *context)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t reaper = fork();
    if (reaper == 0)
        _exit(reap(start, context, &awaited));
    sigprocmask(SIG_SETMASK, &before, NULL);
    return reaper;
}
