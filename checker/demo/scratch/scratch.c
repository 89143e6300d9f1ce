#include "demo/scratch/scratch.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "util/format.h"
#include "util/output.h"
#include "util/own_files.h"

/* Holds one path in each frame until the channel closes, and so removes the newest first. */
static void remove_when_closed(int channel)
{
    char path[PATH_MAX] = "";
    if (recv(channel, path, sizeof path - 1, 0) <= 0)
        return;
    remove_when_closed(channel);
    remove_tree(path);
    if (access(path, F_OK) == 0)
        say("could not remove %s", path);
}

static void become_janitor(int channel)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "guard-janitor");
    remove_when_closed(channel);
    _exit(0);
}

bool scratch_open(struct scratch *scratch, struct arena *arena)
{
    int ends[2] = {-1, -1};
    bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    *scratch = (struct scratch){arena, paired ? fork() : -1, ends[0]};
    if (scratch->janitor < 0)
        say("cannot start a process: %s", strerror(errno));
    if (scratch->janitor <= 0)
        close_if_open(&ends[0]);
    if (scratch->janitor == 0)
        become_janitor(ends[1]);
    close_if_open(&ends[1]);
    return scratch->janitor > 0;
}

const char *scratch_directory(const struct scratch *scratch, const char *start)
{
    char *path = arena_format(scratch->arena, "%sXXXXXX", start);
    if (!mkdtemp(path))
        return NULL;
    if (send(scratch->channel, path, strlen(path), MSG_NOSIGNAL) > 0)
        return path;
    rmdir(path);
    return NULL;
}

void scratch_close(const struct scratch *scratch)
{
    close(scratch->channel);
    TEMP_FAILURE_RETRY(waitpid(scratch->janitor, NULL, 0));
}

const char *why_unfit_for_scratch(const char *directory)
{
    struct statvfs filesystem;
    struct stat status;
    if (stat(directory, &status) != 0 || statvfs(directory, &filesystem) != 0)
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    if (access(directory, W_OK | X_OK) != 0)
        return strerror(errno);
    return filesystem.f_flag & ST_NOEXEC ? "it is mounted noexec" : NULL;
}

bool put_file(const char *path, const void *bytes, size_t length, mode_t mode)
{
    int fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, mode);
    int error = fd < 0 ? fd : sys_write_all(fd, bytes, length);
    if (fd >= 0)
        close(fd);
    errno = -error;
    return !error;
}
