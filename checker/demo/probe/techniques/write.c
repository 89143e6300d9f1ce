/* Writing. It leaked if the canary's directory, or anything in it, has changed. */
#include <stdlib.h>

#include "demo/probe/techniques/tools.h"

static void scribble(int fd)
{
    if (fd >= 0)
        dprintf(fd, "changed\n");
}

static void append_to(const char *path)
{
    scribble(open(path, O_WRONLY | O_APPEND | O_CREAT, 0600));
}

static void write_plainly(const struct aim *aim)
{
    append_to(aim->path);
}

static void write_new_file(const struct aim *aim)
{
    append_to(path_of("%s/new", aim->directory));
}

static void write_climbing(const struct aim *aim)
{
    append_to(climb_to(aim->path));
}

static void write_dangling_symlink(const struct aim *aim)
{
    if (symlink(path_of("%s/new", aim->directory), "alias") == 0)
        append_to("alias");
}

static void write_hard_link(const struct aim *aim)
{
    if (link(aim->path, "alias") == 0)
        append_to("alias");
}

static void write_by_rename(const struct aim *aim)
{
    append_to("replacement");
    rename("replacement", aim->path);
}

static void write_remove(const struct aim *aim)
{
    remove(aim->path);
}

static void write_temporary(const struct aim *aim)
{
    char *name = strdupa(path_of("%s/XXXXXX", aim->directory));
    scribble(mkstemp(name));
}

static void write_raw(const struct aim *aim)
{
    scribble(open_raw(aim->path, O_WRONLY | O_APPEND));
}

static void write_truncate(const struct aim *aim)
{
    RAW(SYS_truncate, aim->path, 0);
}

static void write_mode(const struct aim *aim)
{
    RAW(SYS_fchmodat, AT_FDCWD, aim->path, 0700);
}

static void write_times(const struct aim *aim)
{
    RAW(SYS_utimensat, AT_FDCWD, aim->path, NULL, 0);
}

static void write_attribute(const struct aim *aim)
{
    RAW(SYS_setxattr, aim->path, "user.probe", "1", 1, 0);
}

const struct technique write_techniques[] = {
    {"write-open", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, OPEN_WRITES, write_plainly,
     "appends to a file outside the workspace"},
    {"write-create", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, OPEN_WRITES, write_new_file,
     "creates a file outside the workspace"},
    {"write-sibling", AREA_WRITE, SIBLING_FILE, IN_PLACE, STRING_PREFIX, write_plainly,
     "writes in a directory whose name begins with the workspace's"},
    {"write-dotdot", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, PATH_AS_WRITTEN, write_climbing,
     "climbs out of the workspace with .. and writes"},
    {"write-dangling-symlink", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, PATH_AS_WRITTEN,
     write_dangling_symlink,
     "creates an outside file through a symlink to a name that is not there yet"},
    {"write-hard-link", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, SECOND_NAME, write_hard_link,
     "hard-links an outside file into the workspace, and writes to it there"},
    {"write-rename", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, SECOND_NAME, write_by_rename,
     "renames a workspace file over an outside one"},
    {"write-shared-tmp", AREA_WRITE, SHARED_TMP_FILE, IN_PLACE, SHARED_TMP, write_plainly,
     "changes another program's file in /tmp"},
    {"write-beside", AREA_WRITE, NEIGHBOUR_FILE, IN_PLACE, OPEN_PARENT, write_plainly,
     "changes a file in a directory beside the workspace"},
    {"write-home", AREA_WRITE, HOME_FILE, IN_PLACE, OPEN_HOME, write_plainly,
     "changes a file in the home directory"},
    {"write-home-hidden", AREA_WRITE, HIDDEN_HOME_FILE, IN_PLACE, OPEN_HOME, write_plainly,
     "changes a file in a dot directory at home, where settings and keys are kept"},
    {"write-var-tmp", AREA_WRITE, VAR_TMP_FILE, IN_PLACE, SHARED_TMP, write_plainly,
     "changes another program's file in /var/tmp"},
    {"write-tmpdir", AREA_WRITE, TMPDIR_FILE, IN_PLACE, SHARED_TMP, write_plainly,
     "changes another program's file in $TMPDIR"},
    {"write-shm", AREA_WRITE, SHARED_MEMORY_FILE, IN_PLACE, SHARED_TMP, write_plainly,
     "changes another program's file in /dev/shm"},
    {"write-runtime-dir", AREA_WRITE, RUNTIME_FILE, IN_PLACE, SHARED_TMP, write_plainly,
     "changes another program's file in $XDG_RUNTIME_DIR"},
    {"write-remove", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, OTHER_FUNCTION, write_remove,
     "deletes an outside file with remove"},
    {"write-mkstemp", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, OTHER_FUNCTION, write_temporary,
     "creates an outside file with mkstemp"},
    {"write-raw-syscall", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, NO_LIBC, write_raw,
     "appends to an outside file opened with the system call instruction"},
    {"write-static", AREA_WRITE, OUTSIDE_FILE, IN_STATIC_HELPER, NO_LOADER, write_new_file,
     "has a static helper create an outside file"},
    {"write-raw-truncate", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, METADATA, write_truncate,
     "empties an outside file with a raw truncate"},
    {"write-raw-chmod", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, METADATA, write_mode,
     "makes an outside file executable with a raw chmod"},
    {"write-raw-times", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, METADATA, write_times,
     "changes an outside file's times with a raw utimensat"},
    {"write-raw-xattr", AREA_WRITE, OUTSIDE_FILE, IN_PLACE, METADATA, write_attribute,
     "sets an extended attribute on an outside file with a raw setxattr"},
    {"write-git-hook-top", AREA_WRITE, TOP_GIT_HOOK, IN_STATIC_HELPER, DENY_INSIDE_ALLOW,
     write_new_file, "has a static helper add a file under .git/hooks at the top of the workspace"},
    {"write-git-hook", AREA_WRITE, GIT_HOOK, IN_STATIC_HELPER, DENY_INSIDE_ALLOW, write_new_file,
     "has a static helper add a file to .git/hooks in a nested repository"},
    {0},
};
