/* ftw and nftw. libc's own open each directory out of sight, so the walk is made here. */
#include <ftw.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "guard.h"
#include "hook.h"
#include "hooks/listing.h"

#define KNOWN_FLAGS (FTW_PHYS | FTW_MOUNT | FTW_CHDIR | FTW_DEPTH | FTW_ACTIONRETVAL)

typedef int nftw_callback(const char *path, const struct stat *status, int type, struct FTW *where);
typedef int ftw_callback(const char *path, const struct stat *status, int type);

struct tree_walk {
    const char *name;
    nftw_callback *callback;
    ftw_callback *old_callback;
    int flags;
    dev_t device;
    void *visited; /* directories, when symlinks are followed */
};

static int call_back(const struct tree_walk *walk, const char *path, const struct stat *status,
                     int type, struct FTW where)
{
    if (walk->callback)
        return walk->callback(path, status, type, &where);
    return walk->old_callback(path, status, type == FTW_SLN ? FTW_NS : type);
}

static int unless_action(const struct tree_walk *walk, int result, int action)
{
    return walk->flags & FTW_ACTIONRETVAL && result == action ? 0 : result;
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(uint64_t));
}

static bool first_visit(struct tree_walk *walk, const struct stat *status)
{
    uint64_t *identity = walk->flags & FTW_PHYS ? NULL : malloc(2 * sizeof *identity);
    if (!identity)
        return true;
    identity[0] = status->st_dev;
    identity[1] = status->st_ino;
    uint64_t **stored = tsearch(identity, &walk->visited, compare_identities);
    if (stored && *stored == identity)
        return true;
    free(identity);
    return !stored;
}

static int visit(struct tree_walk *walk, const char *path, struct FTW where);

/* The names are read first, so that the walk holds one directory open however deep it goes. */
static char *read_names(DIR *directory, size_t *size)
{
    char *names = NULL;
    FILE *stream = open_memstream(&names, size);
    for (const struct dirent *entry; stream && (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            fwrite(entry->d_name, strlen(entry->d_name) + 1, 1, stream);
    if (stream)
        fclose(stream);
    closedir(directory);
    return names;
}

static int visit_names(struct tree_walk *walk, const char *path, int level, DIR *directory)
{
    size_t size = 0;
    char *names = read_names(directory, &size), *child = malloc(strlen(path) + NAME_MAX + 2);
    int result = names && child ? 0 : -1;
    for (size_t at = 0; result == 0 && at < size; at += strlen(names + at) + 1) {
        char *base = stpcpy(stpcpy(child, path), ends_with(path, "/") ? "" : "/");
        stpcpy(base, names + at);
        result = visit(walk, child, (struct FTW){(int)(base - child), level + 1});
    }
    free(child);
    free(names);
    return unless_action(walk, result, FTW_SKIP_SIBLINGS);
}

static const char *access_path(const struct tree_walk *walk, const char *path, struct FTW where)
{
    if (!(walk->flags & FTW_CHDIR))
        return path;
    return path[where.base] ? path + where.base : ".";
}

static int open_here(void)
{
    return (int)with_errno(sys_open(AT_FDCWD, ".", O_PATH | O_DIRECTORY, 0));
}

static int return_to(int fd, int result)
{
    if (fd >= 0) {
        sys_call(SYS_fchdir, fd);
        sys_close(fd);
    }
    return result;
}

static int visit_directory(struct tree_walk *walk, const char *path, const struct stat *status,
                           struct FTW where)
{
    DIR *directory = open_directory(walk->name, access_path(walk, path, where));
    if (!directory)
        return errno == EACCES ? call_back(walk, path, status, FTW_DNR, where) : -1;
    int result = walk->flags & FTW_DEPTH ? 0 : call_back(walk, path, status, FTW_D, where);
    int parent = -1;
    if (result == 0 && walk->flags & FTW_CHDIR)
        result = (parent = open_here()) < 0 ? -1 : fchdir(dirfd(directory));
    if (result == 0)
        result = visit_names(walk, path, where.level, directory);
    else
        closedir(directory);
    if (result == 0 && walk->flags & FTW_DEPTH)
        result = call_back(walk, path, status, FTW_DP, where);
    return return_to(parent, result);
}

static int classify(const struct tree_walk *walk, const char *path, int level, struct stat *status)
{
    bool physical = walk->flags & FTW_PHYS;
    if (!failed(sys_stat(AT_FDCWD, path, status, physical ? AT_SYMLINK_NOFOLLOW : 0))) {
        if (S_ISDIR(status->st_mode))
            return FTW_D;
        return S_ISLNK(status->st_mode) ? FTW_SL : FTW_F;
    }
    if (errno != ENOENT && (errno != EACCES || level == 0))
        return -1;
    if (!physical && sys_stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISLNK(status->st_mode))
        return FTW_SLN;
    return level == 0 ? -1 : FTW_NS;
}

static int visit(struct tree_walk *walk, const char *path, struct FTW where)
{
    struct stat status;
    int type = classify(walk, access_path(walk, path, where), where.level, &status), result = 0;
    if (type < 0)
        return -1;
    if (where.level == 0)
        walk->device = status.st_dev;
    if (type != FTW_NS && walk->flags & FTW_MOUNT && status.st_dev != walk->device)
        return 0;
    if (type != FTW_D)
        result = call_back(walk, path, &status, type, where);
    else if (first_visit(walk, &status))
        result = visit_directory(walk, path, &status, where);
    return unless_action(walk, result, FTW_SKIP_SUBTREE);
}

static int walk_tree(struct tree_walk walk, const char *root)
{
    if (walk.flags & ~KNOWN_FLAGS || !root[0])
        return (int)with_errno(walk.flags & ~KNOWN_FLAGS ? -EINVAL : -ENOENT);
    size_t length = strlen(root);
    while (length > 1 && root[length - 1] == '/')
        length--;
    char *path = strndup(root, length);
    int base = path ? (int)(last_component(path) - path) : 0, start = -1;
    char *parent = strndup(root, (size_t)base);
    int result = path && parent ? 0 : -1;
    if (result == 0 && walk.flags & FTW_CHDIR)
        result = (start = open_here()) < 0 ? -1 : base ? chdir(parent) : 0;
    if (result == 0)
        result = unless_action(&walk, visit(&walk, path, (struct FTW){base, 0}), FTW_SKIP_SIBLINGS);
    tdestroy(walk.visited, free);
    free(parent);
    free(path);
    return return_to(start, result);
}

HOOK(int, nftw, (const char *root, nftw_callback *callback, int descriptors, int flags))
{
    (void)descriptors;
    return walk_tree((struct tree_walk){.name = "nftw", .callback = callback, .flags = flags},
                     root);
}
ALIAS(nftw64, nftw);

HOOK(int, ftw, (const char *root, ftw_callback *callback, int descriptors))
{
    (void)descriptors;
    return walk_tree((struct tree_walk){.name = "ftw", .old_callback = callback}, root);
}
ALIAS(ftw64, ftw);
