#include "enforce/terminals.h"

#include <errno.h>
#include <linux/major.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "enforce/credentials.h"
#include "engine/sys.h"
#include "watch/target.h"

enum { MOST_TERMINALS = 1024, TTY_MINOR = 0, PTMX_MINOR = 2, FIELDS_BEFORE_TERMINAL = 5 };

static dev_t own_devices[4]; /* the controlling terminal last */

/* O_PATH handles. A number is reused once its terminal closes, but the inode then has no links. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int made[MOST_TERMINALS];
static size_t made_count;

static dev_t controlling_device(pid_t thread)
{
    char line[1024] = "";
    sys_read_file(proc_path(thread, "stat").text, line, sizeof line);
    const char *field = strrchr(line, ')');
    for (int i = 0; field && i < FIELDS_BEFORE_TERMINAL; i++)
        field = strchr(field + 1, ' ');
    return field ? (dev_t)(unsigned)strtol(field, NULL, 10) : 0;
}

void terminals_note_own(void)
{
    struct stat status;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        own_devices[fd] = fstat(fd, &status) == 0 ? status.st_rdev : 0;
    own_devices[COUNT(own_devices) - 1] = controlling_device(getpid());
}

/* With the lock held. Forgets closed terminals on the way. */
static bool was_made_inside(const struct stat *wanted)
{
    struct stat status;
    bool found = false;
    for (size_t i = made_count; i-- > 0;) {
        if (fstat(made[i], &status) == 0 && status.st_nlink > 0) {
            found |= wanted && same_file(&status, wanted);
        } else {
            sys_close(made[i]);
            made[i] = made[--made_count];
        }
    }
    return found;
}

bool terminal_is_outside(const struct stat *status)
{
    if (!S_ISCHR(status->st_mode) || major(status->st_rdev) != UNIX98_PTY_SLAVE_MAJOR)
        return false;
    for (size_t i = 0; i < COUNT(own_devices); i++)
        if (own_devices[i] == status->st_rdev)
            return false;
    pthread_mutex_lock(&lock);
    bool inside = was_made_inside(status);
    pthread_mutex_unlock(&lock);
    return !inside;
}

static bool is_auxiliary(const struct stat *status, unsigned minor_number)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == makedev(TTYAUX_MAJOR, minor_number);
}

static int open_numbered(unsigned number, int flags)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/pts/%u", number);
    return sys_open(AT_FDCWD, path, flags, 0);
}

void terminals_note_opened(const struct stat *status, int fd)
{
    unsigned number;
    if (!is_auxiliary(status, PTMX_MINOR) || ioctl(fd, TIOCGPTN, &number) < 0)
        return;
    pthread_mutex_lock(&lock);
    was_made_inside(NULL);
    if (made_count < MOST_TERMINALS && (made[made_count] = open_numbered(number, O_PATH)) >= 0)
        made_count++;
    pthread_mutex_unlock(&lock);
}

bool is_controlling_alias(const struct stat *status)
{
    return is_auxiliary(status, TTY_MINOR);
}

int open_controlling_terminal(const struct notice *notice, int flags)
{
    dev_t device = controlling_device(notice->thread);
    flags &= ~O_CREAT;
    if (device && device == own_devices[COUNT(own_devices) - 1])
        return sys_open(AT_FDCWD, "/dev/tty", flags, 0);
    return major(device) == UNIX98_PTY_SLAVE_MAJOR ? open_numbered(minor(device), flags) : -ENXIO;
}

long open_terminal_peer(struct notice *notice)
{
    int flags = (int)notice->arguments[2];
    int master = target_take_descriptor(notice, (int)notice->arguments[0]);
    if (master < 0) /* libc then opens the terminal by name */
        return master == -EBADF ? master : -EPERM;
    int peer = credentials_assume(notice);
    if (!peer)
        peer = (int)sys_call(SYS_ioctl, master, TIOCGPTPEER, flags | O_NOCTTY | O_CLOEXEC);
    credentials_restore();
    sys_close(master);
    return reply_descriptor(notice, peer, flags);
}
