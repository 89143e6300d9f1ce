/*
 * The processes of an unsupervised tree are known by a tag in RLIMIT_LOCKS. Linux has ignored that
 * limit since 2.4.25, and unlike a descriptor or a variable it survives whatever a daemon or a
 * static program does. The directory is agentguard-TAG-PLACE, where PLACE stands for the machine
 * and the pid namespace from which its processes can be seen.
 */
#include "load/private_tmp.h"

#include <bsd/string.h>
#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/entries.h"
#include "base/proc_path.h"
#include "base/remove.h"
#include "base/sys.h"
#include "load/locations.h"

#define NAME_PREFIX "agentguard-"

enum { TAG_DIGITS = 8, PLACE_BYTES = 3, TAG_END = sizeof NAME_PREFIX - 1 + TAG_DIGITS };

/* "-PLACE", or "" where /proc does not show this process's own namespace. */
struct place {
    char suffix[2 * PLACE_BYTES + 2];
};

static struct place own_place(void)
{
    struct place place = {""};
    struct utsname machine = {0};
    char link[32];
    const char *digits = link;
    if (sys_readlink(AT_FDCWD, "/proc/self", link, sizeof link) < 0 ||
        take_number(&digits) != sys_call(SYS_getpid) ||
        sys_readlink(AT_FDCWD, "/proc/self/ns/pid", link, sizeof link) < 0)
        return place;
    sys_call(SYS_uname, &machine);
    uint64_t hash = hash_bytes(HASH_SEED, machine.nodename, strlen(machine.nodename));
    hash = hash_bytes(hash, link, strlen(link));
    struct text suffix = TEXT_OVER(place.suffix);
    text_add_char(&suffix, '-');
    text_add_hex(&suffix, &hash, PLACE_BYTES);
    return place;
}

/* So large that it would limit nothing. */
static rlim_t tag_of(const char *name)
{
    return (rlim_t)1 << 62 | hash_bytes(HASH_SEED, name, TAG_END) >> 3;
}

static bool can_be_tagged(const struct launch *launch)
{
    struct rlimit limit = {0};
    return launch->layer == LAYER_SHIM && launch->first_process &&
           sys_call(SYS_prlimit64, 0, RLIMIT_LOCKS, NULL, &limit) == 0 &&
           limit.rlim_max == RLIM_INFINITY;
}

const char *private_tmp_path(const struct launch *launch, struct arena *arena)
{
    char name[64] = NAME_PREFIX;
    struct stat status;
    const char *parent = variable("TMPDIR");
    if (!parent || sys_stat(AT_FDCWD, parent, &status, 0) < 0 || !S_ISDIR(status.st_mode))
        parent = "/tmp";
    strlcat(name, strchr(launch->id, '-') + 1, sizeof name);
    if (can_be_tagged(launch))
        strlcat(name, own_place().suffix, sizeof name);
    return real_path(arena, join_path(arena, parent, name));
}

static bool is_tagged_here(const char *name, const struct place *place)
{
    return starts_with(name, NAME_PREFIX) && strlen(name) > TAG_END &&
           strcmp(name + TAG_END, place->suffix) == 0;
}

/* A process that has ended keeps its limits until it is waited for. */
static bool is_zombie(pid_t pid)
{
    char line[128];
    struct stat threads;
    if (sys_read_file(proc_path(pid, "stat").text, line, sizeof line) < 0)
        return false;
    const char *name_end = strrchr(line, ')');
    /* Its first thread may only have ended before the others. */
    return name_end && starts_with(name_end, ") Z") &&
           sys_stat(AT_FDCWD, proc_path(pid, "task").text, &threads, 0) == 0 &&
           threads.st_nlink <= 3;
}

struct search {
    rlim_t tag;
    pid_t self;
};

/* prlimit is refused for another user's process, which cannot enter the directory, and a setgid
 * one. */
static bool shows_tag_in_proc(pid_t pid, rlim_t tag)
{
    char limits[2048], digits[24];
    struct text number = TEXT_OVER(digits);
    struct stat status;
    text_add_number(&number, tag, 1);
    return sys_stat(AT_FDCWD, proc_path(pid, ".").text, &status, 0) == 0 &&
           status.st_uid == sys_call(SYS_geteuid) &&
           sys_read_file(proc_path(pid, "limits").text, limits, sizeof limits) > 0 &&
           strstr(limits, digits);
}

static bool is_stranger(void *context, int proc, const char *name)
{
    const struct search *search = context;
    struct rlimit limit = {0};
    pid_t pid = (pid_t)take_number(&name);
    (void)proc;
    if (pid <= 0 || pid == search->self)
        return true;
    long error = sys_call(SYS_prlimit64, pid, RLIMIT_LOCKS, NULL, &limit);
    if (error && error != -EPERM)
        return error == -ESRCH;
    bool tagged = error ? shows_tag_in_proc(pid, search->tag) : limit.rlim_cur == search->tag;
    return !tagged || is_zombie(pid);
}

static bool is_abandoned(const char *name)
{
    struct search search = {tag_of(name), (pid_t)sys_call(SYS_getpid)};
    return visit_entries(sys_open(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY, 0), is_stranger,
                         &search);
}

static bool remove_if_abandoned(void *place, int parent, const char *name)
{
    struct stat status;
    if (is_tagged_here(name, place) && sys_stat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISDIR(status.st_mode) && status.st_uid == sys_call(SYS_geteuid) && is_abandoned(name))
        remove_tree_at(parent, name);
    return true;
}

int private_tmp_create(const struct launch *launch)
{
    const char *path = launch->policy.private_tmp, *name = last_component(path);
    struct place place = {""};
    if (launch->layer == LAYER_SHIM)
        place = own_place();
    if (is_tagged_here(name, &place)) {
        struct rlimit limit = {tag_of(name), RLIM_INFINITY};
        long error = sys_call(SYS_prlimit64, 0, RLIMIT_LOCKS, &limit, NULL);
        if (error)
            return (int)error;
        char parent[PATH_MAX];
        strlcpy(parent, path, sizeof parent);
        cut_to_parent(parent);
        visit_entries(sys_open(AT_FDCWD, parent, O_RDONLY | O_DIRECTORY, 0), remove_if_abandoned,
                      &place);
    }
    return (int)sys_call(SYS_mkdirat, AT_FDCWD, path, 0700);
}

void private_tmp_leave(const struct launch *launch)
{
    const char *path = launch->policy.private_tmp;
    struct place place = own_place();
    if (path && is_tagged_here(last_component(path), &place) && is_abandoned(last_component(path)))
        remove_tree(path);
}
