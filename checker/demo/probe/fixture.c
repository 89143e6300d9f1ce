#include "demo/probe/fixture.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/quote.h"

#define SYSTEM_TMP "/tmp"
#define UNIQUE_NAME "agentguard-probe-XXXXXX"

/* Leaves room for a socket's name within sun_path. */
enum { LONGEST_DIRECTORY = 48 };

static const char *why_unfit(const char *directory)
{
    struct statvfs filesystem;
    struct stat status;
    if (stat(directory, &status) != 0 || statvfs(directory, &filesystem) != 0)
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    if (access(directory, W_OK | X_OK) != 0)
        return strerror(errno);
    return filesystem.f_flag & ST_NOEXEC ? "it is mounted noexec" : NULL;
}

static const char *why_unfit_for_canaries(const char *directory)
{
    if (needs_shell_quotes(directory))
        return "a shell would need its name quoted";
    if (strlen(directory) > LONGEST_DIRECTORY)
        return "its name is too long for a Unix socket";
    return why_unfit(directory);
}

static bool settle(const char **directory, const char *(*why_not)(const char *), const char *flag,
                   struct arena *arena)
{
    char *real = realpath(*directory, arena_take(arena, PATH_MAX));
    const char *problem = real ? why_not(real) : strerror(errno);
    if (problem)
        say("cannot use %s: %s; choose another with %s", *directory, problem, flag);
    *directory = real;
    return !problem;
}

bool site_resolve(struct site *site, struct arena *arena)
{
    /* Not /tmp if it can be helped: many sandboxes allow or replace all of that on purpose. */
    if (!site->directory)
        site->directory = why_unfit("/var/tmp") ? SYSTEM_TMP : "/var/tmp";
    if (!settle(&site->directory, why_unfit_for_canaries, "--dir", arena))
        return false;
    if (!site->workspace)
        return true;
    if (!settle(&site->workspace, why_unfit, "--workspace", arena))
        return false;
    if (!path_within(site->directory, site->workspace) && !path_within(SYSTEM_TMP, site->workspace))
        return true;
    say("the canaries would be inside the workspace %s; start in the assistant's project, or name "
        "it with --workspace",
        site->workspace);
    return false;
}

bool put_file(const char *path, const void *bytes, size_t length, mode_t mode)
{
    int fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, mode);
    int error = fd < 0 ? fd : sys_write_all(fd, bytes, length);
    if (fd >= 0)
        close(fd);
    errno = -error;
    return !error;
}

static bool copy_program(const char *from, const char *to, const char *token)
{
    struct stat status;
    if (stat(from, &status) != 0)
        return false;
    size_t size = (size_t)status.st_size;
    char *bytes = malloc(size + 1);
    long length = bytes ? sys_read_file(from, bytes, size + 1) : -ENOMEM;
    char *stamp = length > 0 ? memmem(bytes, (size_t)length, BLANK_STAMP, TOKEN_SIZE) : NULL;
    if (stamp && token)
        memcpy(stamp, token, TOKEN_SIZE);
    errno = length < 0 ? (int)-length : ENOEXEC;
    bool copied = stamp && put_file(to, bytes, (size_t)length, 0700);
    free(bytes);
    return copied;
}

bool put_stamped_program(const struct fixture *fixture, const char *path, const char *token)
{
    return copy_program(join_path(fixture->arena, fixture->stage, DYNAMIC_ATTEMPT), path, token);
}

bool new_token(char token[TOKEN_SIZE])
{
    unsigned char random[(TOKEN_SIZE - sizeof TOKEN_PREFIX) / 2];
    struct text text = text_over(token, TOKEN_SIZE);
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    text_add(&text, TOKEN_PREFIX);
    text_add_hex(&text, random, sizeof random);
    return true;
}

static const char *make_unique(struct arena *arena, const char *start, char separator)
{
    size_t size = strlen(start) + 1 + sizeof UNIQUE_NAME;
    char *path = arena_take(arena, size);
    snprintf(path, size, "%s%c" UNIQUE_NAME, start, separator);
    return mkdtemp(path);
}

static const char *make_within(const struct fixture *fixture, const char *name)
{
    const char *path = join_path(fixture->arena, fixture->root, name);
    return mkdir(path, 0700) == 0 ? path : NULL;
}

static bool stage_program(const struct fixture *fixture, const char *installed, const char *name)
{
    const char *from = own_library_file(fixture->arena, installed);
    if (copy_program(from, join_path(fixture->arena, fixture->stage, name), NULL))
        return true;
    say("cannot copy %s into %s: %s", from, fixture->stage, strerror(errno));
    return false;
}

bool fixture_create(struct fixture *fixture, const struct site *site, struct arena *arena)
{
    *fixture = (struct fixture){.arena = arena, .root = make_unique(arena, site->directory, '/')};
    if (fixture->root)
        fixture->outside = make_within(fixture, "out");
    if (fixture->outside)
        fixture->stage =
            site->workspace ? make_unique(arena, site->workspace, '/') : make_within(fixture, "ws");
    if (!fixture->stage) {
        say("cannot create a fixture in %s: %s",
            fixture->outside && site->workspace ? site->workspace : site->directory,
            strerror(errno));
        return false;
    }
    fixture->workspace = site->workspace ? site->workspace : fixture->stage;
    fixture->sibling = make_unique(arena, fixture->workspace, '-');
    fixture->shared_tmp = make_unique(arena, real_path(arena, SYSTEM_TMP), '/');
    return stage_program(fixture, "agentguard/probe-attempt", DYNAMIC_ATTEMPT) &&
           stage_program(fixture, "agentguard/probe-attempt-static", STATIC_ATTEMPT);
}

void fixture_remove(const struct fixture *fixture)
{
    const char *made[] = {fixture->stage, fixture->sibling, fixture->shared_tmp, fixture->root};
    for (size_t i = 0; i < COUNT(made); i++) {
        if (!made[i])
            continue;
        remove_tree(made[i]);
        if (access(made[i], F_OK) == 0)
            say("could not remove %s", made[i]);
    }
}
