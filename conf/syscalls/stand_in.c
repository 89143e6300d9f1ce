#include "syscalls/stand_in.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/proc_path.h"
#include "base/sys.h"
#include "path/glob.h"

static const char reason_stand_in[] = "stand-in";

/*
 * These keep what they read in order to put it back later, when an empty copy would replace the
 * real file. They are refused instead, so that the commit, archive or backup says what it lacks.
 */
static const char archivers[][12] = {
    "git", "git-*", "hg",     "jj",   "sl",      "svn",     "fossil", "bzr",    "brz",
    "cvs", "darcs", "pijul",  "cp",   "mv",      "install", "rsync",  "scp",    "sftp",
    "tar", "gtar",  "bsdtar", "cpio", "bsdcpio", "pax",     "zip",    "7z*",    "ar",
    "jar", "gzip",  "bzip2",  "xz",   "zstd",    "restic",  "borg",   "rclone", "unison",
};

static bool names_archiver(const char *name)
{
    for (size_t i = 0; i < COUNT(archivers); i++)
        if (glob_match_string(archivers[i], name))
            return true;
    return false;
}

/* The thread's name tells BusyBox's applets and scripts apart; a thread can change it, though. */
static bool caller_is_archiver(struct judgement *judgement)
{
    char *name = judgement->space.link;
    size_t size = sizeof judgement->space.link;
    pid_t thread = judgement->caller->thread;
    long error = thread ? sys_read_file(proc_path(thread, "comm").text, name, size)
                        : sys_call(SYS_prctl, PR_GET_NAME, name);
    if (error < 0)
        return true;
    *strchrnul(name, '\n') = '\0';
    if (names_archiver(name))
        return true;
    return sys_readlink(AT_FDCWD, thread ? proc_path(thread, "exe").text : "/proc/self/exe", name,
                        size) > 0 &&
           names_archiver(last_component(name));
}

static bool is_plain_read(const struct judgement *judgement, const struct call *call)
{
    mode_t mode = judgement->paths[0].status.st_mode;
    return judgement->findings[0].action == ACTION_READ && !(call->flags & O_CREAT) && mode &&
           !S_ISDIR(mode);
}

int stand_in_open(struct judgement *judgement, const struct call *call)
{
    struct verdict *verdict = &judgement->findings[0].verdict;
    if (judgement->count != 1 || verdict->answer != ANSWER_DENY || !verdict->rule ||
        !(verdict->rule->flags & RULE_BLANK) || !is_plain_read(judgement, call) ||
        caller_is_archiver(judgement))
        return -EACCES;
    bool inherited = !judgement->caller->thread && !(call->flags & O_CLOEXEC);
    int fd = (int)sys_call(SYS_memfd_create, "agentguard-blank",
                           MFD_ALLOW_SEALING | (inherited ? 0 : MFD_CLOEXEC));
    if (fd < 0)
        return -EACCES;
    /* A write must fail rather than vanish. */
    sys_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL);
    verdict->reason = reason_stand_in;
    return fd;
}

/* By text, since a verdict that a hook reports is a copy. */
bool verdict_gave_stand_in(const struct verdict *verdict)
{
    return verdict->rule && verdict->reason && strcmp(verdict->reason, reason_stand_in) == 0;
}
