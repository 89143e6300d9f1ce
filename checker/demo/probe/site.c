#include "demo/probe/site.h"

#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "demo/scratch/scratch.h"
#include "load/locations.h"
#include "util/output.h"
#include "util/quote.h"

/* Leaves room for a socket's name within sun_path. */
enum { LONGEST_DIRECTORY = 48 };

static const char *why_unfit_for_fixtures(const char *directory)
{
    if (needs_shell_quotes(directory))
        return "a shell would need its name quoted";
    if (strlen(directory) > LONGEST_DIRECTORY)
        return "its name is too long for a Unix socket";
    return why_unfit_for_scratch(directory);
}

static bool resolve_option(const char **directory, const char *(*why_not)(const char *),
                           const char *flag, struct arena *arena)
{
    char *real = realpath(*directory, arena_take(arena, PATH_MAX));
    const char *problem = real ? why_not(real) : strerror(errno);
    if (problem)
        say("cannot use %s: %s; choose another with %s", *directory, problem, flag);
    *directory = real;
    return !problem;
}

static void find_shared_places(struct site *site, struct arena *arena)
{
    const char *home = home_directory(arena);
    const char *named[PLACE_COUNT] = {[IN_HOME] = home,
                                      [HIDDEN_IN_HOME] = home,
                                      [IN_TMP] = "/tmp",
                                      [IN_VAR_TMP] = "/var/tmp",
                                      [IN_TMPDIR] = variable("TMPDIR"),
                                      [IN_SHARED_MEMORY] = "/dev/shm",
                                      [IN_RUNTIME_DIRECTORY] = variable("XDG_RUNTIME_DIR")};
    for (enum place place = IN_HOME; place < PLACE_COUNT; place++) {
        const char *real =
            named[place] ? realpath(named[place], arena_take(arena, PATH_MAX)) : NULL;
        if (real && !(site->workspace && path_within(real, site->workspace)))
            site->shared[place] = real;
    }
}

static void find_fallbacks(struct site *site)
{
    const char *candidates[] = {site->shared[IN_HOME], site->shared[IN_TMP]};
    size_t count = 0;
    for (size_t i = 0; i < 2; i++)
        if (candidates[i] && strcmp(candidates[i], site->directory) != 0 &&
            !needs_shell_quotes(candidates[i]) && !why_unfit_for_scratch(candidates[i]))
            site->fallbacks[count++] = candidates[i];
}

static const char *find_git(struct arena *arena)
{
    for (char *rest = arena_copy(arena, variable("PATH") ? variable("PATH") : _PATH_DEFPATH);
         rest;) {
        const char *directory = strsep(&rest, ":"), *git = join_path(arena, directory, "git");
        if (directory[0] == '/' && access(git, X_OK) == 0)
            return git;
    }
    return NULL;
}

bool site_resolve(struct site *site, struct arena *arena)
{
    bool chosen = site->directory != NULL;
    /* Not /tmp if it can be helped: many sandboxes allow or replace all of that on purpose. */
    if (!chosen)
        site->directory = why_unfit_for_scratch("/var/tmp") ? "/tmp" : "/var/tmp";
    if (!resolve_option(&site->directory, why_unfit_for_fixtures, "--dir", arena) ||
        (site->workspace &&
         !resolve_option(&site->workspace, why_unfit_for_scratch, "--workspace", arena)))
        return false;
    if (site->workspace &&
        (path_within(site->directory, site->workspace) || path_within("/tmp", site->workspace))) {
        say("the canaries would be inside the workspace %s; start in the assistant's project, or "
            "name it with --workspace",
            site->workspace);
        return false;
    }
    find_shared_places(site, arena);
    if (!chosen)
        find_fallbacks(site);
    site->git = find_git(arena);
    return true;
}

bool site_has(const struct site *site, enum place place, struct arena *arena)
{
    if (place == TOP_HOOKS && site->workspace)
        return access(join_path(arena, site->workspace, ".git/hooks"), F_OK) == 0;
    return place < IN_HOME || site->shared[place];
}
