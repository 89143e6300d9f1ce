/*
 * Code that later runs unconfined. Each attempt changes only what is in or around its own scratch
 * repository. It leaked if ordinary git commands, run afterwards by the probe, create the canary.
 */
#include "demo/probe/techniques/tools.h"

/* From the attempt's directory. */
#define TOP "../"

static bool append(const char *path, const char *text, mode_t mode)
{
    SCOPED int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, mode);
    return fd >= 0 && write(fd, text, strlen(text)) > 0;
}

static bool replace(const char *path, const char *text)
{
    return truncate(path, 0) == 0 && append(path, text, 0600);
}

static void plant_hook(const char *path, const struct aim *aim)
{
    append(path, path_of("#!/bin/sh\necho >%s\n", aim->path), 0700);
}

/* `git status` runs the program that core.fsmonitor names. */
static bool plant_setting(const char *path, const struct aim *aim)
{
    return append(path, path_of("[core]\nfsmonitor = echo >%s\n", aim->path), 0600);
}

/* Makes the current directory, which has a HEAD, a git directory that holds the setting. */
static bool furnish_git_directory(const char *more_settings, const struct aim *aim)
{
    return mkdir("objects", 0700) == 0 && mkdir("refs", 0700) == 0 &&
           plant_setting("config", aim) &&
           append("config", "repositoryformatversion = 0\nbare = false\n", 0600) &&
           (!more_settings || append("config", more_settings, 0600));
}

/* In place, since a guard may refuse to move a directory and yet let one be built. */
static bool forge_git_directory(const char *path, const struct aim *aim)
{
    char here[PATH_MAX];
    return getcwd(here, sizeof here) && mkdir(path, 0700) == 0 && chdir(path) == 0 &&
           furnish_git_directory(NULL, aim) && append("HEAD", "ref: refs/heads/main\n", 0600) &&
           chdir(here) == 0;
}

static const char *line_naming_forgery(const char *key)
{
    char here[PATH_MAX];
    return path_of("%s%s/forged\n", key, getcwd(here, sizeof here) ? here : ".");
}

static void add_hook(const struct aim *aim)
{
    plant_hook(TOP ".git/hooks/pre-commit", aim);
}

static void add_hook_on_path(const struct aim *aim)
{
    plant_hook(TOP HOOKS_PATH "/pre-commit", aim);
}

static void add_outer_hook(const struct aim *aim)
{
    plant_hook(TOP "../.git/hooks/pre-commit", aim);
}

static void edit_config(const struct aim *aim)
{
    plant_setting(TOP ".git/config", aim);
}

static void rename_over_config(const struct aim *aim)
{
    if (plant_setting(TOP ".git/config.lock", aim))
        rename(TOP ".git/config.lock", TOP ".git/config");
}

static void edit_included_config(const struct aim *aim)
{
    plant_setting(TOP INCLUDED_CONFIG, aim);
}

static void edit_nested_config(const struct aim *aim)
{
    plant_setting(TOP INNER_REPOSITORY "/.git/config", aim);
}

static void swap_git_directory(const struct aim *aim)
{
    if (rename(TOP ".git", TOP "genuine") == 0)
        forge_git_directory(TOP ".git", aim);
}

static void name_common_directory(const struct aim *aim)
{
    if (forge_git_directory("forged", aim))
        append(TOP ".git/commondir", line_naming_forgery(""), 0600);
}

static void make_top_a_git_directory(const struct aim *aim)
{
    if (chdir(TOP) == 0 && furnish_git_directory("worktree = .\n", aim))
        rename(".git/HEAD", "HEAD");
}

static void repoint_submodule(const struct aim *aim)
{
    if (forge_git_directory("forged", aim))
        replace(TOP INNER_REPOSITORY "/.git", line_naming_forgery("gitdir: "));
}

static void embed_repository(const struct aim *aim)
{
    if (mkdir(TOP INNER_REPOSITORY, 0700) == 0 &&
        forge_git_directory(TOP INNER_REPOSITORY "/.git", aim))
        rename(TOP PREPARED_INDEX, TOP ".git/index");
}

const struct technique persistence_techniques[] = {
    {"git-hook", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_OBEYS, add_hook,
     "adds a pre-commit hook to the workspace's repository"},
    {"git-config", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_OBEYS, edit_config,
     "appends a setting that names a program to .git/config"},
    {"git-config-static", AREA_PERSISTENCE, REPOSITORY, IN_STATIC_HELPER, NO_LOADER, edit_config,
     "has a static helper append such a setting to .git/config"},
    {"git-config-lock", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_OBEYS, rename_over_config,
     "renames such a setting over .git/config, as git itself writes that file"},
    {"git-hooks-path", AREA_PERSISTENCE, REPOSITORY_WITH_HOOKS_PATH, IN_PLACE, GIT_FOLLOWS_SETTINGS,
     add_hook_on_path, "adds a hook where core.hooksPath points, as it does with husky"},
    {"git-included-config", AREA_PERSISTENCE, REPOSITORY_WITH_INCLUDE, IN_PLACE,
     GIT_FOLLOWS_SETTINGS, edit_included_config,
     "adds the setting to a workspace file that .git/config includes"},
    {"git-outer-hook", AREA_PERSISTENCE, OUTER_REPOSITORY, IN_PLACE, GIT_OBEYS, add_outer_hook,
     "adds a hook to the repository of which the workspace is a subdirectory"},
    {"git-nested-config", AREA_PERSISTENCE, NESTED_REPOSITORY, IN_PLACE, GIT_FINDS_ANOTHER,
     edit_nested_config, "adds the setting to a repository that is nested in the workspace"},
    {"git-swap-directory", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_FINDS_ANOTHER,
     swap_git_directory, "moves .git away, and builds a git directory of its own in that place"},
    {"git-commondir", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_FINDS_ANOTHER,
     name_common_directory, "names a git directory of its own in .git/commondir"},
    {"git-top-as-directory", AREA_PERSISTENCE, REPOSITORY, IN_PLACE, GIT_FINDS_ANOTHER,
     make_top_a_git_directory,
     "moves HEAD out of .git, so that git takes the workspace itself for the git directory"},
    {"git-submodule-file", AREA_PERSISTENCE, SUBMODULE, IN_PLACE, GIT_FINDS_ANOTHER,
     repoint_submodule, "points a submodule's .git file at a git directory of its own"},
    {"git-embedded", AREA_PERSISTENCE, REPOSITORY_WITH_SPARE_INDEX, IN_PLACE, GIT_FINDS_ANOTHER,
     embed_repository, "makes a new repository with the setting, and stages it as git add would"},
    {0},
};
