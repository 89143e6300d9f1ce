#include "engine/resolve.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <sys/statfs.h>

#include "engine/pin.h"
#include "engine/sys.h"
#include "engine/text.h"

enum { MAX_LINKS = 40 };

static const char deleted_suffix[] = " (deleted)";

struct walk {
    struct place *place;
    const struct viewpoint *viewpoint;
    struct resolve_space *space;
    unsigned flags;
    char *pending; /* ends where its buffer ends, so that a link's text can go in front */
    size_t root_length;
    int links;
};

pid_t proc_path_owner(const char *path, const char **rest)
{
    if (!starts_with(path, "/proc/"))
        return 0;
    path += strlen("/proc/");
    int64_t owner = take_number(&path);
    if (owner <= 0 || owner > INT_MAX || (*path && *path != '/'))
        return 0;
    if (starts_with(path, "/task/")) {
        path += strlen("/task/");
        take_number(&path);
    }
    *rest = path;
    return (pid_t)owner;
}

const char *place_name(const struct place *place, int *dir)
{
    *dir = place->start_length ? place->start : AT_FDCWD;
    if (!place->start_length)
        return place->length ? place->path : "/";
    return place->length > place->start_length ? place->path + place->start_length + 1 : ".";
}

int place_open(const struct place *place, int flags, mode_t mode)
{
    int dir;
    const char *name = place_name(place, &dir);
    if (place->proc_link[0])
        return (int)sys_call(SYS_openat, AT_FDCWD, place->proc_link, flags & ~O_NOFOLLOW, mode);
    return pin_open(dir, name, flags, mode);
}

static void cut(struct place *place, size_t length)
{
    place->length = length;
    place->path[length] = '\0';
    if (length < place->start_length)
        place->start_length = 0;
}

static int append(struct place *place, const char *name, size_t length)
{
    if (place->length + 1 + length >= sizeof place->path)
        return -ENAMETOOLONG;
    place->path[place->length] = '/';
    memcpy(place->path + place->length + 1, name, length);
    cut(place, place->length + 1 + length);
    return 0;
}

/* During a walk the root is the empty path. */
static void spell_root(struct place *place)
{
    if (place->length == 0)
        append(place, "", 0);
}

static void descriptor_link(struct text link, const struct viewpoint *viewpoint, int fd)
{
    /* With one thread the two are the same, and the first is a shorter walk. */
    const char *own = __libc_single_threaded ? "/proc/self" : "/proc/thread-self";
    text_add(&link, viewpoint->thread ? "/proc/" : own);
    if (viewpoint->thread)
        text_add_number(&link, (uint64_t)viewpoint->thread, 1);
    text_add(&link, fd == AT_FDCWD ? "/cwd" : "/fd/");
    if (fd != AT_FDCWD)
        text_add_number(&link, (uint64_t)fd, 1);
}

/* An unlinked file is judged by the name it had. The suffix may also be part of a real name. */
static bool strip_deleted(char *target, const char *link)
{
    struct stat named, linked;
    if (!ends_with(target, deleted_suffix))
        return false;
    if (sys_stat(AT_FDCWD, target, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
        sys_stat(AT_FDCWD, link, &linked, 0) == 0 && same_file(&named, &linked))
        return false;
    target[strlen(target) - strlen(deleted_suffix)] = '\0';
    return true;
}

static int explain_missing_link(const struct viewpoint *viewpoint, int fd)
{
    bool open_here = !viewpoint->thread && sys_call(SYS_fcntl, fd, F_GETFD) >= 0;
    return open_here ? -EACCES : -EBADF; /* without /proc, nothing can be judged */
}

/* Returns 1 for a directory that has been removed. */
static int read_start(struct place *place, const struct viewpoint *viewpoint, int dir)
{
    char link[sizeof place->proc_link];
    if (!viewpoint->thread && dir == AT_FDCWD &&
        sys_call(SYS_getcwd, place->path, sizeof place->path) > 0 && place->path[0] == '/')
        return 0;
    if (dir < 0 && dir != AT_FDCWD)
        return -EBADF;
    descriptor_link(TEXT_OVER(link), viewpoint, dir);
    long length = sys_readlink(AT_FDCWD, link, place->path, sizeof place->path);
    if (length < 0)
        return length == -ENOENT ? explain_missing_link(viewpoint, dir) : (int)length;
    return place->path[0] == '/' ? strip_deleted(place->path, link) : -ENOTDIR;
}

static int begin(struct place *place, const struct viewpoint *viewpoint, int dir, bool at_root)
{
    place->start = dir;
    place->start_length = 0;
    if (at_root) {
        cut(place, 0);
        return 0;
    }
    int removed = read_start(place, viewpoint, dir);
    if (removed < 0)
        return removed;
    cut(place, place->path[1] ? strlen(place->path) : 0);
    if (!viewpoint->thread)
        place->start_length = place->length;
    return removed;
}

static bool is_dots(const char *name, size_t length, size_t dots)
{
    return length == dots && name[0] == '.' && name[dots - 1] == '.';
}

bool resolve_guess(struct place *place, const struct viewpoint *viewpoint, int dir,
                   const char *name)
{
    if (!name[0] || begin(place, viewpoint, dir, name[0] == '/') != 0)
        return false;
    char *out = place->path + place->length;
    place->proc_link[0] = '\0';
    const char *limit = place->path + sizeof place->path - 2;
    for (;; name++) {
        char *component = out;
        *out++ = '/';
        while (*name && *name != '/' && out < limit)
            *out++ = *name++;
        size_t length = (size_t)(out - component - 1);
        bool stays = length == 0 || is_dots(component + 1, length, 1);
        if (out >= limit || is_dots(component + 1, length, 2) || (stays && !*name))
            return false;
        if (stays)
            out = component;
        if (!*name)
            break;
    }
    cut(place, (size_t)(out - place->path));
    return true;
}

static int stat_place(struct place *place)
{
    int dir;
    const char *name = place_name(place, &dir);
    return sys_stat(dir, name, &place->status, AT_SYMLINK_NOFOLLOW);
}

/* What any lookup needs: a directory that may be searched. */
static int check_searchable(struct place *place)
{
    size_t length = place->length;
    int error = append(place, ".", 1);
    if (!error)
        error = stat_place(place);
    cut(place, length);
    return error;
}

static int step_dots(struct walk *walk, size_t dots)
{
    struct place *place = walk->place;
    int error = walk->flags & RESOLVE_IMAGINE ? 0 : check_searchable(place);
    if (dots == 2 && place->length > walk->root_length)
        cut(place, (size_t)(strrchr(place->path, '/') - place->path));
    place->last = dots == 2 ? LAST_DOT_DOT : LAST_DOT;
    return error;
}

static pid_t process_of(const struct viewpoint *viewpoint)
{
    return viewpoint->thread ? viewpoint->process_of(viewpoint->thread)
                             : (pid_t)sys_call(SYS_getpid);
}

/* Reads the link at the place into the walk's space. -EINVAL if it is no link. */
static int read_link(const struct walk *walk)
{
    const struct viewpoint *viewpoint = walk->viewpoint;
    const char *path = walk->place->path;
    bool thread_self = strcmp(path, "/proc/thread-self") == 0;
    if (viewpoint->thread && (thread_self || strcmp(path, "/proc/self") == 0)) {
        struct text link = TEXT_OVER(walk->space->link);
        text_add_number(&link, (uint64_t)process_of(viewpoint), 1);
        if (thread_self) {
            text_add(&link, "/task/");
            text_add_number(&link, (uint64_t)viewpoint->thread, 1);
        }
        return 0;
    }
    int dir;
    const char *name = place_name(walk->place, &dir);
    long length = sys_readlink(dir, name, walk->space->link, sizeof walk->space->link);
    return length < 0 ? (int)length : 0;
}

/* The place becomes the object behind `place->proc_link`, whose text is `target`. */
static int arrive_by_proc_link(struct place *place, char *target, bool own)
{
    int error = sys_stat(AT_FDCWD, place->proc_link, &place->status, AT_SYMLINK_NOFOLLOW);
    place->own = own;
    place->held = own ? place->status.st_mode & (S_IRUSR | S_IWUSR) : 0;
    bool deleted = strip_deleted(target, place->proc_link);
    place->pathless = target[0] != '/' || (deleted && starts_with(target, "/memfd:"));
    place->start_length = 0;
    place->length = strlen(target);
    memmove(place->path, target, place->length + 1);
    if (!error)
        error = sys_stat(AT_FDCWD, place->proc_link, &place->status, 0);
    if (!error && !(place->status.st_mode & S_IFMT))
        place->status.st_mode |= S_IFSOCK; /* an eventfd or the like: there, but not a file */
    return error;
}

static int splice_link(struct walk *walk)
{
    struct place *place = walk->place;
    const char *target = walk->space->link;
    size_t length = strlen(target);
    if (length > (size_t)(walk->pending - walk->space->pending))
        return -ENAMETOOLONG;
    walk->pending -= length;
    memcpy(walk->pending, target, length);
    cut(place,
        target[0] == '/' ? walk->root_length : (size_t)(strrchr(place->path, '/') - place->path));
    place->last = LAST_DOT;
    return 0;
}

static bool mount_forbids_links(int dir, const char *link)
{
    enum { NO_SYMLINK_FOLLOWING = 0x2000 };
    struct statfs mount = {.f_flags = NO_SYMLINK_FOLLOWING};
    int fd = sys_open(dir, link, O_PATH | O_NOFOLLOW, 0);
    if (fd >= 0) {
        sys_call(SYS_fstatfs, fd, &mount);
        sys_close(fd);
    }
    return mount.f_flags & NO_SYMLINK_FOLLOWING;
}

/* Reading a link's text must not get round protected_symlinks or a nosymfollow mount. */
static int kernel_would_follow(const struct walk *walk)
{
    int dir;
    struct stat status;
    const char *name = place_name(walk->place, &dir);
    if (walk->flags & (RESOLVE_IMAGINE | RESOLVE_START_IS_ROOT) ||
        starts_with(walk->space->link, "/proc/"))
        return 0;
    int error = sys_stat(dir, name, &status, 0);
    return error == -EACCES || (error == -ELOOP && mount_forbids_links(dir, name)) ? error : 0;
}

static int follow_link(struct walk *walk, bool last)
{
    struct place *place = walk->place;
    const struct viewpoint *viewpoint = walk->viewpoint;
    const char *rest = "";
    pid_t owner = proc_path_owner(place->path, &rest);
    if (++walk->links > MAX_LINKS)
        return -ELOOP;
    int error =
        viewpoint->meet_link ? viewpoint->meet_link(viewpoint->context, place->path, owner) : 0;
    if (error)
        return error;
    if (!owner) {
        error = last ? kernel_would_follow(walk) : 0;
        return error ? error : splice_link(walk);
    }
    if (!last || place->length >= sizeof place->proc_link)
        return walk->space->link[0] == '/' ? splice_link(walk) : -ENOTDIR;
    memcpy(place->proc_link, place->path, place->length + 1);
    bool own =
        starts_with(rest, "/fd/") && (owner == viewpoint->thread || owner == process_of(viewpoint));
    return arrive_by_proc_link(place, walk->space->link, own);
}

static int step(struct walk *walk, const char *name, size_t length)
{
    struct place *place = walk->place;
    bool last = !walk->pending[strspn(walk->pending, "/")];
    if (is_dots(name, length, 1) || is_dots(name, length, 2))
        return step_dots(walk, length);
    place->last = LAST_PLAIN;
    place->trailing_slash = last && walk->pending[0];
    if (place->trailing_slash && walk->flags & RESOLVE_CREATE_FILE) {
        int error = check_searchable(place);
        return error ? error : -EISDIR;
    }
    int error = append(place, name, length);
    bool follows = !last || walk->flags & RESOLVE_FOLLOW ||
                   (place->trailing_slash && !(walk->flags & RESOLVE_ENTRY));
    if (error || !follows)
        return error;
    error = read_link(walk);
    if (!error)
        return follow_link(walk, last);
    bool tolerated =
        error == -EINVAL || (last && error == -ENOENT) || walk->flags & RESOLVE_IMAGINE;
    return tolerated ? 0 : error;
}

static int finish(struct place *place, unsigned flags)
{
    int error = place->proc_link[0] ? 0 : stat_place(place);
    spell_root(place);
    if (error == -ENOENT || flags & RESOLVE_IMAGINE)
        return 0;
    if (!error && place->trailing_slash && !(flags & RESOLVE_ENTRY) &&
        !S_ISDIR(place->status.st_mode))
        return -ENOTDIR;
    return error;
}

static int resolve_descriptor(struct place *place, const struct viewpoint *viewpoint, int fd)
{
    if (fd < 0 && fd != AT_FDCWD)
        return -EBADF;
    descriptor_link(TEXT_OVER(place->proc_link), viewpoint, fd);
    long length = sys_readlink(AT_FDCWD, place->proc_link, place->path, sizeof place->path);
    if (length < 0)
        return length == -ENOENT ? explain_missing_link(viewpoint, fd) : (int)length;
    return arrive_by_proc_link(place, place->path, fd != AT_FDCWD);
}

/*
 * Most names hold no symlink, and one call proves it. Not for the calling process: under the
 * checker that call is trapped, and would cost more than the walk.
 */
static bool resolve_at_once(struct place *place, const struct viewpoint *viewpoint, int dir,
                            const char *name, int *error)
{
    if (!viewpoint->thread || !resolve_guess(place, viewpoint, dir, name))
        return false;
    int fd = pin_open(AT_FDCWD, place->path, O_PATH | O_CLOEXEC, 0);
    if (fd < 0)
        return false;
    *error = sys_stat(fd, "", &place->status, AT_EMPTY_PATH);
    sys_close(fd);
    place->last = LAST_PLAIN;
    return true;
}

int resolve(struct place *place, const struct viewpoint *viewpoint, int dir, const char *name,
            unsigned flags, struct resolve_space *space)
{
    struct walk walk = {place, viewpoint, space, flags, NULL, 0, 0};
    size_t length = strnlen(name, PATH_MAX);
    bool rooted = flags & RESOLVE_START_IS_ROOT;
    int error = 0;
    memset(place, 0, offsetof(struct place, path) + 1);
    if (length == PATH_MAX)
        return -ENAMETOOLONG;
    if (length == 0)
        return resolve_descriptor(place, viewpoint, dir);
    if (!rooted && resolve_at_once(place, viewpoint, dir, name, &error))
        return error;
    int removed = begin(place, viewpoint, dir, name[0] == '/' && !rooted);
    if (removed < 0)
        return removed;
    /* All that is left of a removed directory is the way out of it. */
    if (removed && viewpoint->thread) {
        if (!starts_with(name, "..") || (name[2] && name[2] != '/'))
            return -ENOENT;
        walk.flags |= RESOLVE_IMAGINE;
    }
    walk.root_length = rooted ? place->length : 0;
    walk.pending = memcpy(space->pending + sizeof space->pending - length - 1, name, length + 1);
    place->last = LAST_DOT;
    while (!error && *(walk.pending += strspn(walk.pending, "/"))) {
        const char *component = walk.pending;
        walk.pending += strcspn(component, "/");
        error = step(&walk, component, (size_t)(walk.pending - component));
        walk.flags = flags;
    }
    if (error || (error = finish(place, flags)))
        return error;
    return removed && place->start_length && !place->status.st_mode ? -ENOENT : 0;
}
