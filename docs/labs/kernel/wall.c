/* Usage: wall DIR COMMAND... Lets it write beneath DIR only. A teaching guard: do not rely on it.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack these. */
#ifndef LANDLOCK_ACCESS_FS_REFER
#define LANDLOCK_ACCESS_FS_REFER (1ULL << 13) /* from ABI 2 */
#endif
#ifndef LANDLOCK_ACCESS_FS_TRUNCATE
#define LANDLOCK_ACCESS_FS_TRUNCATE (1ULL << 14) /* from ABI 3 */
#endif

/* The kernel rejects a ruleset that names a right newer than its ABI. */
static __u64 handled_rights(long abi)
{
    if (abi < 1)
        err(126, "no Landlock");
    return LANDLOCK_ACCESS_FS_WRITE_FILE;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: wall DIR COMMAND...");
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

    /* A handled right is refused everywhere, except where a rule grants it. */
    struct landlock_ruleset_attr handled = {.handled_access_fs = handled_rights(abi)};
    struct landlock_path_beneath_attr grant = {.allowed_access = handled.handled_access_fs,
                                               .parent_fd = open(argv[1], O_PATH | O_CLOEXEC)};
    if (grant.parent_fd < 0)
        err(126, "%s", argv[1]);
    long ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0 ||
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &grant, 0) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) != 0)
        err(126, "Landlock");

    execvp(argv[2], argv + 2);
    err(127, "%s", argv[2]);
}
