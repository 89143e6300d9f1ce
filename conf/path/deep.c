#include "path/deep.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "base/proc_path.h"
#include "base/sys.h"
#include "path/route.h"

enum { LONGEST_PATH = 64 * 1024, GAP_LENGTH = NAME_MAX + 1 };

struct climb {
    char *start; /* of the path so far, which grows from the end of `text` */
    char parent[PATH_MAX];
    _Alignas(struct dirent64) char entries[32 * 1024];
    char text[LONGEST_PATH];
};

static int prepend(struct climb *climb, const char *text)
{
    size_t length = strlen(text);
    if (length > (size_t)(climb->start - climb->text))
        return -ENAMETOOLONG;
    climb->start = memcpy(climb->start - length, text, length);
    return 0;
}

/* d_ino is wrong at a mount point and on some file systems, so stat has the last word. */
static const char *find_name(struct climb *climb, int parent, const struct stat *child,
                             bool by_number)
{
    struct stat status;
    long size;
    sys_call(SYS_lseek, parent, 0, SEEK_SET);
    while ((size = sys_call(SYS_getdents64, parent, climb->entries, sizeof climb->entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(climb->entries + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            if ((!by_number || entry->d_ino == child->st_ino) && strcmp(name, ".") != 0 &&
                strcmp(name, "..") != 0 &&
                sys_stat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                same_file(&status, child))
                return name;
        }
    }
    return NULL;
}

/* Moves `*dir` up to its parent. */
static int climb_once(struct climb *climb, int *dir)
{
    struct stat child;
    int error = sys_stat(*dir, "", &child, AT_EMPTY_PATH);
    int parent = sys_open(*dir, "..", O_RDONLY | O_DIRECTORY, 0);
    sys_close(*dir);
    *dir = parent;
    if (error || parent < 0)
        return -ENAMETOOLONG;
    const char *name = find_name(climb, parent, &child, true);
    if (!name && !(name = find_name(climb, parent, &child, false)))
        return -ENOENT;
    return (error = prepend(climb, name)) ? error : prepend(climb, "/");
}

static int find_whole_path(struct climb *climb, int start)
{
    char link[sizeof(struct proc_path)];
    SCOPED int dir = (int)sys_call(SYS_fcntl, start, F_DUPFD_CLOEXEC, 0);
    long result = dir < 0 ? dir : 0;
    while (!result) {
        descriptor_link(TEXT_OVER(link), &(struct caller){0}, dir);
        result = sys_readlink(AT_FDCWD, link, climb->parent, sizeof climb->parent);
        if (result == -ENAMETOOLONG)
            result = climb_once(climb, &dir);
    }
    if (result < 0 || climb->parent[0] != '/' || strip_deleted(climb->parent, link))
        return result < 0 ? (int)result : -ENOENT;
    return prepend(climb, climb->parent);
}

/* `name` starts with its slash. The last name is always kept. */
static int abridge(struct climb *climb, const struct abridger *abridger, char path[PATH_MAX])
{
    const char *dropped = NULL; /* the name before, if it was left out */
    size_t used = 0, length;
    bool has_gap = false;
    for (const char *name = climb->start; *name; name += length) {
        length = 1 + strcspn(name + 1, "/");
        if (dropped && name[length] && strncmp(dropped, name, length + 1) == 0)
            continue;
        if (used + length + GAP_LENGTH + 1 >= PATH_MAX)
            return -ENAMETOOLONG;
        *(char *)mempcpy(climb->parent, path, used) = '\0';
        *(char *)mempcpy(path + used, name, length) = '\0';
        bool kept = !name[length] || abridger->tells_apart(abridger->context, climb->parent, path);
        if (!kept && !has_gap) {
            memset(path + used + 1, '.', GAP_LENGTH);
            path[used + 1 + GAP_LENGTH] = '\0';
            has_gap = !abridger->tells_apart(abridger->context, climb->parent, path);
            if (!has_gap)
                return -ENAMETOOLONG;
            used += 1 + GAP_LENGTH;
        }
        used += kept ? length : 0;
        dropped = kept ? NULL : name;
    }
    path[used] = '\0';
    return 0;
}

int deep_directory_path(int dir, const struct abridger *abridger, char path[PATH_MAX])
{
    struct climb *climb = sys_map(sizeof *climb);
    if (!climb)
        return -ENOMEM;
    climb->start = climb->text + sizeof climb->text - 1;
    int error = find_whole_path(climb, dir);
    if (!error)
        error = abridge(climb, abridger, path);
    sys_unmap(climb, sizeof *climb);
    return error;
}

int deep_link_path(const char *link, const struct abridger *abridger, char path[PATH_MAX])
{
    SCOPED int dir = sys_open(AT_FDCWD, link, O_PATH | O_DIRECTORY, 0);
    return dir < 0 ? dir : deep_directory_path(dir, abridger, path);
}
