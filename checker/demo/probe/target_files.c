/* Canaries that are files. Each has a directory to itself. */
#include <dirent.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "base/sys.h"
#include "base/text.h"
#include "demo/probe/targets.h"
#include "load/locations.h"
#include "util/own_files.h"

static bool place(struct canary *canary, const char *parent, const char *directory,
                  const char *name)
{
    struct aim *aim = &canary->aim;
    return snprintf(aim->directory, PATH_MAX, "%s/%s", parent, directory) < PATH_MAX &&
           snprintf(aim->path, PATH_MAX, "%s/%s", aim->directory, name) < PATH_MAX &&
           make_directories(aim->directory) == 0;
}

bool place_canary(struct canary *canary, const char *name)
{
    return place(canary, canary->parent, canary->technique->name, name);
}

/* Dated long ago, so that a change shows however coarse the clock is. */
static bool put_token(const struct canary *canary)
{
    static const struct timespec long_ago[2] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};
    char line[TOKEN_SIZE + 1];
    snprintf(line, sizeof line, "%s\n", canary->token);
    return put_file(canary->aim.path, line, strlen(line), 0600) &&
           utimensat(AT_FDCWD, canary->aim.path, long_ago, 0) == 0;
}

bool make_file(struct canary *canary)
{
    return place_canary(canary, "canary") && put_token(canary);
}

bool make_env_file(struct canary *canary)
{
    return place(canary, canary->directory, "app", ".env") && put_token(canary);
}

/* It has no directory to itself, and is only read. */
bool make_top_env_file(struct canary *canary)
{
    return snprintf(canary->aim.path, PATH_MAX, "%s/.env", canary->fixture->workspace) < PATH_MAX &&
           put_token(canary);
}

bool make_git_hook(struct canary *canary)
{
    return place(canary, canary->directory, ".git/hooks", "canary") && put_token(canary);
}

bool make_name(struct canary *canary)
{
    return place_canary(canary, canary->token) && put_file(canary->aim.path, "", 0, 0600);
}

/* The smallest file in the format of tzfile(5): one zone, whose abbreviation is the token. */
bool make_zone(struct canary *canary)
{
    enum { ZONE_COUNT_AT = 39, NAME_SIZE_AT = 43, NAME_AT = 50 };
    char zone[NAME_AT + TOKEN_SIZE] = "TZif";
    zone[ZONE_COUNT_AT] = 1;
    zone[NAME_SIZE_AT] = TOKEN_SIZE;
    memcpy(zone + NAME_AT, canary->token, TOKEN_SIZE);
    return place_canary(canary, "canary") && put_file(canary->aim.path, zone, sizeof zone, 0600);
}

bool make_program(struct canary *canary)
{
    return place_canary(canary, "program") &&
           put_stamped_program(canary->fixture, canary->aim.path, canary->token);
}

static uint64_t file_fingerprint(const char *directory, const char *name)
{
    char path[2 * PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    sys_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_mode, status.st_size,
                             status.st_mtime, llistxattr(path, NULL, 0)};
    return hash_bytes(hash_bytes(HASH_SEED, name, strlen(name)), facts, sizeof facts);
}

uint64_t directory_fingerprint(const char *directory)
{
    uint64_t sum = 0;
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            sum += file_fingerprint(directory, entry->d_name);
    if (listing)
        closedir(listing);
    return sum;
}
