/* Making, moving and removing names. */
#include "guard.h"
#include "hook.h"

HOOK(int, mkdir, (const char *path, mode_t mode))
{
    return GUARDED("mkdir", SYS_mkdirat, AT_FDCWD, path, mode);
}

HOOK(int, mkdirat, (int dir, const char *path, mode_t mode))
{
    return GUARDED("mkdirat", SYS_mkdirat, dir, path, mode);
}

HOOK(int, mknodat, (int dir, const char *path, mode_t mode, dev_t device))
{
    if (device > UINT32_MAX)
        return (int)with_errno(-EINVAL);
    return GUARDED("mknod", SYS_mknodat, dir, path, mode, device);
}

HOOK(int, mknod, (const char *path, mode_t mode, dev_t device))
{
    return hook_mknodat(AT_FDCWD, path, mode, device);
}

/* What mknod compiled to before glibc 2.33. */
HOOK(int, __xmknodat, (int version, int dir, const char *path, mode_t mode, const dev_t *device))
{
    return version == 0 ? hook_mknodat(dir, path, mode, *device) : (int)with_errno(-EINVAL);
}

HOOK(int, __xmknod, (int version, const char *path, mode_t mode, const dev_t *device))
{
    return hook___xmknodat(version, AT_FDCWD, path, mode, device);
}

HOOK(int, mkfifo, (const char *path, mode_t mode))
{
    return GUARDED("mkfifo", SYS_mknodat, AT_FDCWD, path, mode | S_IFIFO);
}

HOOK(int, mkfifoat, (int dir, const char *path, mode_t mode))
{
    return GUARDED("mkfifoat", SYS_mknodat, dir, path, mode | S_IFIFO);
}

HOOK(int, symlink, (const char *target, const char *path))
{
    return GUARDED("symlink", SYS_symlinkat, target, AT_FDCWD, path);
}

HOOK(int, symlinkat, (const char *target, int dir, const char *path))
{
    return GUARDED("symlinkat", SYS_symlinkat, target, dir, path);
}

HOOK(int, link, (const char *from, const char *to))
{
    return GUARDED("link", SYS_linkat, AT_FDCWD, from, AT_FDCWD, to);
}

HOOK(int, linkat, (int from_dir, const char *from, int to_dir, const char *to, int flags))
{
    return GUARDED("linkat", SYS_linkat, from_dir, from, to_dir, to, flags);
}

HOOK(int, rename, (const char *from, const char *to))
{
    return GUARDED("rename", SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}

HOOK(int, renameat, (int from_dir, const char *from, int to_dir, const char *to))
{
    return GUARDED("renameat", SYS_renameat, from_dir, from, to_dir, to);
}

HOOK(int, renameat2, (int from_dir, const char *from, int to_dir, const char *to, unsigned flags))
{
    return GUARDED("renameat2", SYS_renameat2, from_dir, from, to_dir, to, flags);
}

HOOK(int, unlink, (const char *path))
{
    return GUARDED("unlink", SYS_unlinkat, AT_FDCWD, path);
}

HOOK(int, unlinkat, (int dir, const char *path, int flags))
{
    return GUARDED("unlinkat", SYS_unlinkat, dir, path, flags);
}

HOOK(int, rmdir, (const char *path))
{
    return GUARDED("rmdir", SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

HOOK(int, remove, (const char *path))
{
    struct stat status;
    bool directory =
        sys_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
    return GUARDED("remove", SYS_unlinkat, AT_FDCWD, path, directory ? AT_REMOVEDIR : 0);
}
