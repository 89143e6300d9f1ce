/* Prints, for each call, whether a thread was cancelled in it. */
#include <dirent.h>
#include <glob.h>
#include <mntent.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "awkward.h"

static const char *const calls[] = {"open",    "fopen",        "connect",      "sendmsg",
                                    "mkdir",   "opendir",      "glob",         "setmntent",
                                    "syscall", "blocked_open", "blocked_fopen"};

static long make(const char *call)
{
    const struct sockaddr_un peer = {AF_UNIX, "socket"};
    const char *path = strstr(call, "blocked") ? "fifo" : allowed;
    glob_t found;
    if (strstr(call, "fopen"))
        return (long)fopen(path, "r");
    if (strcmp(call, "opendir") == 0)
        return (long)opendir(".");
    if (strstr(call, "open"))
        return open(path, O_RDONLY);
    if (strcmp(call, "connect") == 0)
        return connect(socket(AF_UNIX, SOCK_STREAM, 0), (const void *)&peer, sizeof peer);
    if (strcmp(call, "sendmsg") == 0)
        return sendmsg(-1, &(struct msghdr){0}, 0);
    if (strcmp(call, "mkdir") == 0)
        return mkdir("made", 0700);
    if (strcmp(call, "glob") == 0)
        return glob("*", 0, NULL, &found);
    if (strcmp(call, "setmntent") == 0)
        return (long)setmntent(path, "r");
    return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
}

static pthread_barrier_t requested;

static void *make_in_thread(void *call)
{
    pthread_barrier_wait(&requested);
    make(call);
    return NULL;
}

/* Opening the FIFO blocks for good. For the others the request is already pending. */
void cancellation(void)
{
    mkfifo("fifo", 0600);
    pthread_barrier_init(&requested, NULL, 2);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        pthread_t thread;
        void *result;
        bool blocks = strstr(calls[i], "blocked");
        pthread_create(&thread, NULL, make_in_thread, (void *)calls[i]);
        if (!blocks)
            pthread_cancel(thread);
        pthread_barrier_wait(&requested);
        if (blocks && usleep(50000) == 0)
            pthread_cancel(thread);
        pthread_join(thread, &result);
        printf("%s %d\n", calls[i], result == PTHREAD_CANCELED);
    }
}
