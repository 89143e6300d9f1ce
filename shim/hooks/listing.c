/* Listing directories. */
#include "hooks/listing.h"

#include <fts.h>
#include <glob.h>

#include "guard.h"
#include "hook.h"

#define LISTING_FLAGS (O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC)

DIR *open_directory(const char *name, const char *path)
{
    int fd = guard_open(name, AT_FDCWD, path, LISTING_FLAGS, 0);
    DIR *directory = failed(fd) ? NULL : fdopendir(fd);
    if (!directory && fd >= 0)
        sys_close(fd);
    return directory;
}

HOOK(DIR *, opendir, (const char *path))
{
    return open_directory("opendir", path);
}

HOOK(int, scandirat, (int dir, const char *path, void *entries, void *select, void *compare))
{
    if (failed(guard_permit_open("scandir", dir, path, LISTING_FLAGS)))
        return -1;
    return NEXT(scandirat)(dir, path, entries, select, compare);
}
ALIAS(scandirat64, scandirat);

HOOK(int, scandir, (const char *path, void *entries, void *select, void *compare))
{
    return hook_scandirat(AT_FDCWD, path, entries, select, compare);
}
ALIAS(scandir64, scandir);

static void *open_for_glob(const char *path)
{
    return open_directory("glob", path);
}

static struct dirent *read_for_glob(void *directory)
{
    return readdir(directory);
}

static void close_for_glob(void *directory)
{
    closedir(directory);
}

/* glob lets its caller supply the directory functions. One who does already meets the hooks. */
HOOK(int, glob, (const char *pattern, int flags, void *on_error, glob_t *found))
{
    if (!found || flags & GLOB_ALTDIRFUNC)
        return NEXT(glob)(pattern, flags, on_error, found);
    found->gl_opendir = open_for_glob;
    found->gl_readdir = read_for_glob;
    found->gl_closedir = close_for_glob;
    found->gl_stat = stat;
    found->gl_lstat = lstat;
    int result = NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
    found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}
ALIAS(glob64, glob);

/* fts returns a directory first, and opens it on the next call. */
static bool refuses_descent(const char *name, const FTS *walk)
{
    const FTSENT *current = walk->fts_cur;
    return current && current->fts_info == FTS_D &&
           guard_permit_open(name, AT_FDCWD, current->fts_accpath, LISTING_FLAGS) == -EACCES;
}

HOOK(FTSENT *, fts_read, (FTS * walk))
{
    FTSENT *current = walk->fts_cur;
    bool stays_out = !current || current->fts_instr == FTS_SKIP ||
                     current->fts_instr == FTS_AGAIN ||
                     (walk->fts_options & FTS_XDEV && current->fts_dev != walk->fts_dev);
    if (stays_out || !refuses_descent("fts_read", walk))
        return NEXT(fts_read)(walk);
    current->fts_info = FTS_DNR;
    current->fts_errno = EACCES;
    return current;
}
ALIAS(fts64_read, fts_read);

HOOK(FTSENT *, fts_children, (FTS * walk, int options))
{
    if (!refuses_descent("fts_children", walk))
        return NEXT(fts_children)(walk, options);
    errno = EACCES;
    return NULL;
}
ALIAS(fts64_children, fts_children);
