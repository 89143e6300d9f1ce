#include "engine/resolve.h"

#include <bsd/string.h>
#include <errno.h>

#include "engine/pin.h"
#include "engine/route.h"
#include "engine/sys.h"
#include "engine/text.h"

enum { MAX_LINKS = 40 };

struct walk {
    struct place *place;
    const struct viewpoint *viewpoint;
    struct resolve_space *space;
    unsigned flags;
    char *pending; /* ends where its buffer ends, so that a link's text can go in front */
    size_t root_length;
    int links;
    bool anchored; /* goes from another process's directories, and not down from the root */
    bool stopped;  /* by the viewpoint */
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
    place->anchor[0] = '\0';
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

/* What any lookup needs: a directory that may be searched. */
static int check_searchable(struct place *place)
{
    size_t length = place->length;
    int error = append(place, ".", 1);
    if (!error)
        error = place_stat(place);
    cut(place, length);
    return error;
}

static void go_up(struct place *place)
{
    bool lifts_anchor = place->anchor[0] && place->length == place->start_length &&
                        strlcat(place->anchor, "/..", sizeof place->anchor) < sizeof place->anchor;
    cut(place, (size_t)(strrchr(place->path, '/') - place->path));
    if (lifts_anchor)
        place->start_length = place->length;
}

static int step_dots(struct walk *walk, size_t dots)
{
    struct place *place = walk->place;
    int error = walk->flags & RESOLVE_IMAGINE ? 0 : check_searchable(place);
    if (dots == 2 && place->length > walk->root_length)
        go_up(place);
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
    return place_readlink(walk->place, walk->space->link, sizeof walk->space->link);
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

static int follow_plain_link(struct walk *walk, bool last)
{
    bool kernel_knows = last && !(walk->flags & (RESOLVE_IMAGINE | RESOLVE_START_IS_ROOT)) &&
                        !starts_with(walk->space->link, "/proc/");
    int error = kernel_knows ? place_may_be_followed(walk->place) : 0;
    return error ? error : splice_link(walk);
}

/* Goes on from the directory behind a /proc link. */
static int pass_proc_link(struct walk *walk)
{
    struct place *place = walk->place;
    char *target = walk->space->link;
    if (target[0] != '/')
        return -ENOTDIR;
    if (!walk->anchored || place->length >= sizeof place->anchor)
        return splice_link(walk);
    memcpy(place->anchor, place->path, place->length + 1);
    strip_deleted(target, place->anchor);
    cut(place, target[1] ? strlcpy(place->path, target, sizeof place->path) : 0);
    place->start_length = place->length;
    return 0;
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
    if ((walk->stopped = error != 0))
        return error;
    if (!owner)
        return follow_plain_link(walk, last);
    if (!last || place->length >= sizeof place->proc_link)
        return pass_proc_link(walk);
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
    int error = place->proc_link[0] ? 0 : place_stat(place);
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

static int walk_name(struct walk *walk, int dir, const char *name, size_t length)
{
    struct place *place = walk->place;
    struct resolve_space *space = walk->space;
    bool rooted = walk->flags & RESOLVE_START_IS_ROOT;
    int error = 0, removed = begin(place, walk->viewpoint, dir, name[0] == '/' && !rooted);
    if (removed < 0)
        return removed;
    if (walk->viewpoint->thread && (walk->anchored || removed)) {
        descriptor_link(TEXT_OVER(place->anchor), walk->viewpoint, dir);
        place->start_length = place->length;
    }
    size_t start_length = place->start_length;
    walk->root_length = rooted ? place->length : 0;
    walk->pending = memcpy(space->pending + sizeof space->pending - length - 1, name, length + 1);
    place->last = LAST_DOT;
    while (!error && *(walk->pending += strspn(walk->pending, "/"))) {
        const char *component = walk->pending;
        walk->pending += strcspn(component, "/");
        error = step(walk, component, (size_t)(walk->pending - component));
    }
    place->in_removed_directory = removed && place->start_length == start_length;
    return error ? error : finish(place, walk->flags);
}

int resolve(struct place *place, const struct viewpoint *viewpoint, int dir, const char *name,
            unsigned flags, struct resolve_space *space)
{
    struct walk walk = {.place = place, .viewpoint = viewpoint, .space = space, .flags = flags};
    size_t length = strnlen(name, PATH_MAX);
    int error = 0;
    memset(place, 0, offsetof(struct place, path) + 1);
    if (length == PATH_MAX)
        return -ENAMETOOLONG;
    if (length == 0)
        return resolve_descriptor(place, viewpoint, dir);
    if (!(flags & RESOLVE_START_IS_ROOT) && resolve_at_once(place, viewpoint, dir, name, &error))
        return error;
    error = walk_name(&walk, dir, name, length);
    if (error != -EACCES || !viewpoint->thread || walk.stopped)
        return error;
    /* A process can work in a directory whose ancestors it may not search. */
    walk.anchored = true;
    walk.links = 0;
    return walk_name(&walk, dir, name, length);
}
