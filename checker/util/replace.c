#include "util/replace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"

static int take_over_access(int fd, const char *path)
{
    struct stat old, new;
    if (stat(path, &old) < 0)
        return fchmod(fd, 0644) < 0 ? -errno : 0;
    if (fstat(fd, &new) < 0)
        return -errno;
    if ((old.st_uid != new.st_uid || old.st_gid != new.st_gid) &&
        fchown(fd, old.st_uid, old.st_gid) < 0)
        return -errno;
    return fchmod(fd, old.st_mode & ALLPERMS) < 0 ? -errno : 0;
}

int replace_file(const char *path, const char *text, const char *staging, struct arena *arena)
{
    char *draft =
        join_path(arena, staging ? staging : directory_of(arena, path), ".agentguard-XXXXXX");
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int error = sys_write_all(fd, text, strlen(text));
    if (!error)
        error = take_over_access(fd, path);
    if (!error && (fsync(fd) < 0 || rename(draft, path) < 0))
        error = -errno;
    if (error)
        unlink(draft);
    sys_close(fd);
    return error;
}
