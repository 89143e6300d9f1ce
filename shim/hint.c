#include "hint.h"

#include <string.h>

#include "base/sys.h"

static bool identify(struct directory_identity *identity, int dir, const char *path)
{
    struct statx status = {0};
    unsigned wanted = STATX_INO | STATX_MNT_ID;
    if (sys_call(SYS_statx, dir, path, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, wanted, &status) < 0)
        return false;
    *identity = (struct directory_identity){
        status.stx_mnt_id, (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
        status.stx_ino};
    return (status.stx_mask & wanted) == wanted;
}

static bool holds_for(const struct hint *hint, const struct directory_identity *directory)
{
    struct directory_identity hinted;
    return hint->length > 0 && memcmp(&hint->identity, directory, sizeof *directory) == 0 &&
           identify(&hinted, AT_FDCWD, hint->path) &&
           memcmp(&hinted, directory, sizeof *directory) == 0;
}

bool guess_with_hint(struct hint *hint, struct resolved_path *resolved, int dir, const char *name)
{
    static const struct caller own;
    struct directory_identity directory;
    size_t length = strnlen(name, NAME_MAX + 1);
    if (length == 0 || length > NAME_MAX || strchr(name, '/') || !identify(&directory, dir, ""))
        return resolve_guess(resolved, &own, dir, name);
    if (holds_for(hint, &directory) && hint->length + length + 2 <= sizeof hint->path) {
        hint->path[hint->length] = '/';
        memcpy(hint->path + hint->length + 1, name, length + 1);
        bool guessed = resolve_guess(resolved, &own, AT_FDCWD, hint->path);
        hint->path[hint->length] = '\0';
        return guessed;
    }
    if (!resolve_guess(resolved, &own, dir, name))
        return false;
    hint->identity = directory;
    hint->length = resolved->start_length;
    *(char *)mempcpy(hint->path, resolved->path, hint->length) = '\0';
    return true;
}
