#include "engine/route.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <sys/statfs.h>

#include "engine/pin.h"
#include "engine/sys.h"

static const char deleted_suffix[] = " (deleted)";

void descriptor_link(struct text link, const struct viewpoint *viewpoint, int fd)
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
bool strip_deleted(char *target, const char *link)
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

/* A descriptor and a name by which the calling process reaches a place. */
struct route {
    int dir;
    const char *name;
    bool opened;
};

/* The other process can point its link elsewhere at any time, so what was opened is read back. */
__attribute__((noinline)) static int open_anchor(const struct place *place)
{
    char link[sizeof place->proc_link], path[PATH_MAX];
    int dir = sys_open(AT_FDCWD, place->anchor, O_PATH | O_DIRECTORY, 0);
    if (dir < 0)
        return dir;
    descriptor_link(TEXT_OVER(link), &(struct viewpoint){0}, dir);
    if (sys_readlink(AT_FDCWD, link, path, sizeof path) > 0) {
        strip_deleted(path, link);
        if (strlen(path) == place->start_length && starts_with(place->path, path))
            return dir;
    }
    sys_close(dir);
    return -EACCES;
}

static int route_begin(struct route *route, const struct place *place)
{
    *route = (struct route){AT_FDCWD, place->length ? place->path : "/", false};
    if (!place->start_length)
        return 0;
    route->name = place->length > place->start_length ? place->path + place->start_length + 1 : ".";
    route->dir = place->anchor[0] ? open_anchor(place) : place->start;
    route->opened = place->anchor[0] != '\0';
    return route->opened && route->dir < 0 ? route->dir : 0;
}

static int route_end(const struct route *route, long result)
{
    if (route->opened)
        sys_close(route->dir);
    return (int)result;
}

int place_stat(struct place *place)
{
    struct route route;
    int error = route_begin(&route, place);
    if (error)
        return error;
    /* To stat the start by the name "." would need the right to search it. */
    const char *name =
        place->start_length && place->length == place->start_length ? "" : route.name;
    return route_end(
        &route, sys_stat(route.dir, name, &place->status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
}

int place_readlink(const struct place *place, char *buffer, size_t size)
{
    struct route route;
    int error = route_begin(&route, place);
    if (!error)
        error = route_end(&route, sys_readlink(route.dir, route.name, buffer, size));
    return error < 0 ? error : 0;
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

int place_may_be_followed(const struct place *place)
{
    struct route route;
    struct stat status;
    int error = route_begin(&route, place);
    if (error)
        return error;
    error = sys_stat(route.dir, route.name, &status, 0);
    bool refused =
        error == -EACCES || (error == -ELOOP && mount_forbids_links(route.dir, route.name));
    return route_end(&route, refused ? error : 0);
}

int place_open(const struct place *place, int flags, mode_t mode)
{
    struct route route;
    if (place->proc_link[0])
        return (int)sys_call(SYS_openat, AT_FDCWD, place->proc_link, flags & ~O_NOFOLLOW, mode);
    int error = route_begin(&route, place);
    return error ? error : route_end(&route, pin_open(route.dir, route.name, flags, mode));
}

int place_open_parent(const struct place *place)
{
    struct place parent = *place;
    parent.length = (size_t)(strrchr(parent.path, '/') - parent.path);
    parent.path[parent.length] = parent.proc_link[0] = '\0';
    if (parent.length < parent.start_length)
        parent.start_length = 0;
    return place_open(&parent, O_PATH | O_DIRECTORY | O_CLOEXEC, 0);
}
