/* syscall(), with each file call in the table. The others are with their families. */
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <utime.h>

#include "exercise.h"

#define ROW(effect, name, ...) BRIEF(effect, "syscall/" #name, AS(syscall)(SYS_##name, __VA_ARGS__))
#define CREATE (O_WRONLY | O_CREAT)
#define OWNER getuid(), getgid()
#define FILE_DESCRIPTOR open(at("file"), O_RDONLY)

static const struct timeval times[2] = {{7, 0}, {9, 5}};
static const struct open_how how = {.flags = CREATE, .mode = 0640, .resolve = RESOLVE_BENEATH};

ROW(changes, openat, here, "new", CREATE, 0640);
ROW(changes, openat2, here, "new", &how, sizeof how);
ROW(changes, mkdirat, here, "new", 0750);
ROW(changes, mknodat, here, "new", S_IFIFO | 0640, 0);
ROW(changes, symlinkat, "file", here, "new");
ROW(changes, linkat, here, "file", here, "new", 0);
ROW(changes, renameat, here, "file", here, "new");
ROW(changes, renameat2, here, "file", here, "new", RENAME_NOREPLACE);
ROW(changes, unlinkat, here, "dir", AT_REMOVEDIR);
ROW(changes, truncate, at("file"), 3L);
ROW(changes, fchmod, FILE_DESCRIPTOR, 0604);
ROW(changes, fchmodat, here, "file", 0604);
ROW(changes, fchown, FILE_DESCRIPTOR, OWNER);
ROW(changes, fchownat, here, "file", OWNER, 0);
ROW(changes, utimensat, here, "file", times, 0);
ROW(changes_xattr, setxattr, at("file"), "user.new", "v", 1L, 0);
ROW(changes_xattr, lsetxattr, at("file"), "user.new", "v", 1L, 0);
ROW(changes_xattr, fsetxattr, FILE_DESCRIPTOR, "user.new", "v", 1L, 0);
ROW(changes_xattr, removexattr, at("file"), "user.old");
ROW(changes_xattr, lremovexattr, at("file"), "user.old");
ROW(changes_xattr, fremovexattr, FILE_DESCRIPTOR, "user.old");

/* Newer than some headers, and than some kernels. */
static const struct {
    const char *value;
    unsigned size, flags;
} attribute = {"v", 1, 0};

BRIEF(changes, "syscall/fchmodat2", AS(syscall)(452, here, "file", 0604, 0));
BRIEF(changes_xattr, "syscall/setxattrat",
      AS(syscall)(463, here, "file", 0, "user.new", &attribute, sizeof attribute));
BRIEF(changes_xattr, "syscall/removexattrat", AS(syscall)(466, here, "file", 0, "user.old"));

ROW(changes_queue, mq_unlink, QUEUE + 1);

#ifdef SYS_open
ROW(changes, open, at("new"), CREATE, 0640);
ROW(changes, creat, at("new"), 0640);
ROW(changes, mkdir, at("new"), 0750);
ROW(changes, mknod, at("new"), S_IFIFO | 0640, 0);
ROW(changes, symlink, "file", at("new"));
ROW(changes, link, at("file"), at("new"));
ROW(changes, rename, at("file"), at("new"));
ROW(changes, unlink, at("file"));
ROW(changes, rmdir, at("dir"));
ROW(changes, chmod, at("file"), 0604);
ROW(changes, chown, at("file"), OWNER);
ROW(changes, lchown, at("file"), OWNER);
ROW(changes, utime, at("file"), &(struct utimbuf){7, 9});
ROW(changes, utimes, at("file"), times);
ROW(changes, futimesat, here, "file", times);
#endif
