#include "sandbox/cgroup.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sys.h"
#include "util/format.h"
#include "util/output.h"

#define RUN_PREFIX "agentguard-"

struct path {
    char text[PATH_MAX];
};

static struct path file_in(const char *cgroup, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", cgroup, name);
    return path;
}

static struct path get(const char *cgroup, const char *name)
{
    struct path contents = {""};
    sys_read_file(file_in(cgroup, name).text, contents.text, sizeof contents.text);
    return contents;
}

static int put(const char *cgroup, const char *name, const char *value)
{
    SCOPED int fd = sys_open(AT_FDCWD, file_in(cgroup, name).text, O_WRONLY, 0);
    return fd < 0 ? fd : sys_write_all(fd, value, strlen(value));
}

static const char *own_cgroup(struct arena *arena)
{
    struct path memberships = get("/proc/self", "cgroup");
    const char *own = strstr(memberships.text, "0::/"), *found = NULL;
    FILE *mounts = own ? setmntent("/proc/self/mounts", "re") : NULL;
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, "cgroup2") == 0)
            found =
                arena_format(arena, "%s%.*s", mount->mnt_dir, (int)strcspn(own + 3, "\n"), own + 3);
    if (mounts)
        endmntent(mounts);
    return found;
}

static bool can_limit(const char *cgroup, const char *list)
{
    struct path controllers = get(cgroup, list);
    return strstr(controllers.text, "memory") && strstr(controllers.text, "pids") &&
           access(cgroup, W_OK) == 0 && access(file_in(cgroup, "cgroup.procs").text, W_OK) == 0;
}

/* A cgroup that holds processes cannot pass controllers on, so a shell's is of no use itself. */
struct cgroup cgroup_find(struct arena *arena)
{
    const char *own = own_cgroup(arena);
    struct stat status;
    if (!own || can_limit(own, "cgroup.subtree_control"))
        return (struct cgroup){.origin = own, .home = own};
    if (can_limit(own, "cgroup.controllers") &&
        strcmp(get(own, "cgroup.procs").text, arena_format(arena, "%d\n", getpid())) == 0)
        return (struct cgroup){.origin = own, .home = own, .enabled_home = true};
    char *parent = arena_copy(arena, own);
    cut_to_parent(parent);
    /* Root may write anywhere, which does not make the place its own. */
    bool is_delegated = geteuid() != 0 && stat(parent, &status) == 0 && status.st_uid == geteuid();
    return (struct cgroup){
        .origin = own,
        .home = is_delegated && can_limit(parent, "cgroup.subtree_control") ? parent : NULL};
}

static void remove_run(const char *run)
{
    rmdir(file_in(run, "command").text);
    rmdir(file_in(run, "supervisor").text);
    rmdir(run);
}

static void remove_abandoned_runs(const char *home)
{
    glob_t runs = {0};
    glob(file_in(home, RUN_PREFIX "*").text, 0, NULL, &runs);
    for (size_t i = 0; i < runs.gl_pathc; i++) {
        pid_t owner = (pid_t)strtol(strrchr(runs.gl_pathv[i], '-') + 1, NULL, 10);
        if (owner == getpid() || kill(owner, 0) < 0)
            remove_run(runs.gl_pathv[i]);
    }
    globfree(&runs);
}

/* A run beside its origin must not escape that cgroup's own limit. */
static int set_limit(const struct cgroup *cgroup, const char *where, const char *name,
                     const struct amount *amount)
{
    struct path value = get(cgroup->origin, name);
    uint64_t inherited = strtoull(value.text, NULL, 10);
    if (amount->text && (!inherited || amount->value < inherited))
        snprintf(value.text, sizeof value.text, "%llu", (unsigned long long)amount->value);
    return put(where, name, value.text);
}

static int set_limits(const struct cgroup *cgroup, const struct amount *limits)
{
    struct path command = file_in(cgroup->run, "command");
    int error = put(cgroup->run, "cgroup.subtree_control", "+memory +pids");
    error = error ? error : set_limit(cgroup, cgroup->run, "memory.max", &limits[LIMIT_MEMORY]);
    error = error ? error : set_limit(cgroup, command.text, "pids.max", &limits[LIMIT_PROCESSES]);
    if (limits[LIMIT_MEMORY].text)
        put(cgroup->run, "memory.swap.max", "0"); /* a kernel without swap has no such file */
    return error;
}

bool cgroup_create(struct cgroup *cgroup, const struct amount *limits, struct arena *arena)
{
    const char *run = arena_format(arena, "%s/" RUN_PREFIX "%d", cgroup->home, getpid());
    remove_abandoned_runs(cgroup->home);
    cgroup->run = run;
    bool made = mkdir(run, 0755) == 0 && mkdir(file_in(run, "supervisor").text, 0755) == 0 &&
                mkdir(file_in(run, "command").text, 0755) == 0;
    int error = made ? put(run, "supervisor/cgroup.procs", "0") : -errno;
    if (!error && cgroup->enabled_home)
        error = put(cgroup->home, "cgroup.subtree_control", "+memory +pids");
    if (error || (error = set_limits(cgroup, limits)))
        say("cannot set the limits in %s: %s", run, strerror(-error));
    return !error;
}

bool cgroup_join(const struct cgroup *cgroup)
{
    int error = cgroup->run ? put(cgroup->run, "command/cgroup.procs", "0") : 0;
    if (error)
        say("cannot put the command in %s: %s", cgroup->run, strerror(-error));
    return !error;
}

static bool has_happened(const struct cgroup *cgroup, const char *file, const char *event)
{
    struct path events = get(cgroup->run, file);
    const char *line = strstr(events.text, event);
    return line && line[strlen(event)] != '0';
}

enum limit cgroup_limit_met(const struct cgroup *cgroup)
{
    if (has_happened(cgroup, "command/pids.events", "max "))
        return LIMIT_PROCESSES;
    return has_happened(cgroup, "memory.events", "oom ") ? LIMIT_MEMORY : LIMIT_COUNT;
}

void cgroup_kill(const struct cgroup *cgroup)
{
    if (cgroup->run)
        put(cgroup->run, "command/cgroup.kill", "1");
}

void cgroup_remove(const struct cgroup *cgroup)
{
    if (!cgroup->run)
        return;
    put(cgroup->run, "cgroup.subtree_control", "-memory -pids");
    if (cgroup->enabled_home)
        put(cgroup->home, "cgroup.subtree_control", "-memory -pids");
    put(cgroup->origin, "cgroup.procs", "0");
    remove_run(cgroup->run);
}
