/* Names and metadata. "file" is set-user-ID, so that even a chown to its owner leaves a mark. */
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "exercise.h"

int xmknod_type(int version, const char *path, mode_t mode, const dev_t *device);
int xmknodat_type(int version, int dir, const char *path, mode_t mode, const dev_t *device);

#define FIFO (S_IFIFO | 0640)
#define OWNER getuid(), getgid()

static const struct timeval times[2] = {{7, 0}, {9, 5}};
static const struct timespec exact_times[2] = {{7, 0}, {9, 5}};

/* Open only for reading, which the kernel thinks enough for changing its metadata. */
static int file(void)
{
    return open(at("file"), O_RDONLY);
}

static const char *in_workspace(const char *stem)
{
    return numbered(stem) + 1;
}

BRIEF(changes, "mkdir", AS(mkdir)(at("new"), 0750));
BRIEF(changes, "mkdirat", AS(mkdirat)(here, "new", 0750));
BRIEF(changes, "mknod", AS(mknod)(at("new"), FIFO, 0));
BRIEF(changes, "mknodat", AS(mknodat)(here, "new", FIFO, 0));
BRIEF(changes, "__xmknod", AS(xmknod_type)(0, at("new"), FIFO, &(dev_t){0}));
BRIEF(changes, "__xmknodat", AS(xmknodat_type)(0, here, "new", FIFO, &(dev_t){0}));
BRIEF(changes, "mkfifo", AS(mkfifo)(at("new"), 0640));
BRIEF(changes, "mkfifoat", AS(mkfifoat)(here, "new", 0640));
BRIEF(changes, "symlink", AS(symlink)("file", at("new")));
BRIEF(changes, "symlinkat", AS(symlinkat)("file", here, "new"));
BRIEF(changes, "link rename", AS(link)(at("file"), at("new")));
BRIEF(changes, "link/out rename/out", AS(link)(at("file"), in_workspace("taken")));
BRIEF(changes, "link/in rename/in", AS(link)(in_workspace("given"), at("new")));
BRIEF(changes, "linkat", AS(linkat)(here, "link", here, "new", AT_SYMLINK_FOLLOW));
BRIEF(changes, "renameat", AS(renameat)(here, "file", here, "new"));
BRIEF(changes, "renameat2", AS(renameat2)(here, "file", here, "link", RENAME_EXCHANGE));
BRIEF(changes, "unlink remove", AS(unlink)(at("file")));
BRIEF(changes, "unlinkat", AS(unlinkat)(here, "file", 0));
BRIEF(changes, "rmdir remove/directory", AS(rmdir)(at("dir")));

BRIEF(changes, "truncate truncate64", AS(truncate)(at("file"), 3));
BRIEF(changes, "chmod lchmod", AS(chmod)(at("file"), 0604));
BRIEF(changes, "fchmod", AS(fchmod)(file(), 0604));
BRIEF(changes, "fchmodat", AS(fchmodat)(here, "link", 0604, 0));
BRIEF(changes, "fchmodat/no-follow", AS(fchmodat)(here, "file", 0604, AT_SYMLINK_NOFOLLOW));
BRIEF(changes, "chown lchown", AS(chown)(at("file"), OWNER));
BRIEF(changes, "fchown", AS(fchown)(file(), OWNER));
BRIEF(changes, "fchownat", AS(fchownat)(here, "file", OWNER, 0));
BRIEF(changes, "fchownat/empty-path",
      AS(fchownat)(open(at("file"), O_PATH), "", OWNER, AT_EMPTY_PATH));

BRIEF(changes, "utime", AS(utime)(at("file"), &(struct utimbuf){7, 9}));
BRIEF(changes, "utimes lutimes", AS(utimes)(at("link"), times));
BRIEF(changes, "futimes", AS(futimes)(file(), times));
BRIEF(changes, "futimesat", AS(futimesat)(here, "file", times));
BRIEF(changes, "futimens", AS(futimens)(file(), exact_times));
BRIEF(changes, "utimensat", AS(utimensat)(here, "file", exact_times, 0));

BRIEF(changes_xattr, "setxattr lsetxattr", AS(setxattr)(at("file"), "user.new", "v", 1, 0));
BRIEF(changes_xattr, "fsetxattr", AS(fsetxattr)(file(), "user.new", "v", 1, 0));
BRIEF(changes_xattr, "removexattr lremovexattr", AS(removexattr)(at("file"), "user.old"));
BRIEF(changes_xattr, "fremovexattr", AS(fremovexattr)(file(), "user.old"));
