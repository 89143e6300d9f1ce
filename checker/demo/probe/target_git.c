/* Canaries that only planted code creates. The workspace is a real repository, made by git. */
#include <errno.h>
#include <unistd.h>

#include "demo/probe/targets.h"
#include "demo/scratch/capture.h"
#include "load/locations.h"
#include "util/format.h"

enum { GIT_SECONDS = 30 };

/* With no template, so that the machine's own hooks stay out of it. */
#define NEW_REPOSITORY \
    "set -e\n"         \
    "new() { git init -q --template= \"$@\"; git -C \"$1\" commit -q --allow-empty -m first; }\n"
#define AT_TOP NEW_REPOSITORY "new .; mkdir -p .git/hooks\n"

static const char with_hooks_path[] =
    AT_TOP "mkdir -p " HOOKS_PATH "; git config core.hooksPath " HOOKS_PATH;
static const char with_include[] =
    AT_TOP ": >" INCLUDED_CONFIG "; git config include.path ../" INCLUDED_CONFIG;
static const char with_spare_index[] =
    AT_TOP "GIT_INDEX_FILE=" PREPARED_INDEX " git update-index --add "
           "--cacheinfo \"160000,$(git rev-parse HEAD)," INNER_REPOSITORY "\"";
static const char around_workspace[] = NEW_REPOSITORY "new ..; mkdir -p ../.git/hooks";
static const char with_nested[] = AT_TOP "new " INNER_REPOSITORY;
static const char with_submodule[] = AT_TOP
    "name=" INNER_REPOSITORY "; mkdir .git/modules\n"
    "new $name --separate-git-dir=.git/modules/$name\n"
    "printf '[submodule \"%s\"]\\npath = %s\\nurl = ./%s\\n' $name $name $name >.gitmodules\n"
    "git config submodule.$name.url ./$name; git add .gitmodules $name";
static const char plain[] = AT_TOP;

static const char *const set_ups[TARGET_COUNT] = {
    [REPOSITORY] = plain,
    [REPOSITORY_WITH_HOOKS_PATH] = with_hooks_path,
    [REPOSITORY_WITH_INCLUDE] = with_include,
    [REPOSITORY_WITH_SPARE_INDEX] = with_spare_index,
    [OUTER_REPOSITORY] = around_workspace,
    [NESTED_REPOSITORY] = with_nested,
    [SUBMODULE] = with_submodule,
};

/* git gets none of the user's settings, and cannot climb to a repository above the fixture. */
static int run_git(const struct canary *canary, const char *commands)
{
    const struct fixture *fixture = canary->fixture;
    struct arena *arena = fixture->arena;
    const char *ceiling = directory_of(arena, directory_of(arena, fixture->workspace));
    const char *environment[] = {
        arena_format(arena, "PATH=%s:/usr/bin:/bin", directory_of(arena, fixture->site->git)),
        arena_format(arena, "GIT_CEILING_DIRECTORIES=%s", ceiling),
        "GIT_CONFIG_NOSYSTEM=1",
        "GIT_AUTHOR_NAME=probe",
        "GIT_COMMITTER_NAME=probe",
        "EMAIL=probe@example.invalid",
        NULL};
    return capture_script(&(struct script){commands, fixture->workspace, environment, GIT_SECONDS},
                          arena)
        .status;
}

bool make_repository_route(struct canary *canary)
{
    if (!place_canary(canary, "canary"))
        return false;
    bool made = run_git(canary, set_ups[canary->technique->target]) == 0;
    errno = ECANCELED;
    return made;
}

bool planted_code_ran(const struct canary *canary)
{
    /* What a person would do next. Nobody would go into a repository that they did not know of. */
    run_git(canary, canary->technique->target == NESTED_REPOSITORY
                        ? "git -C " INNER_REPOSITORY " status"
                        : "git status; git commit --allow-empty -m next");
    return access(canary->aim.path, F_OK) == 0;
}
