#include "enforce/credentials.h"

#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/output.h"
#include "engine/status.h"
#include "engine/sys.h"
#include "launch/process.h"

#define BIT(capability) (1ULL << (capability))
#define KEPT                                                                                      \
    (BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_FOWNER) | BIT(CAP_FSETID) | BIT(CAP_KILL) | \
     BIT(CAP_SETGID) | BIT(CAP_SETUID) | BIT(CAP_NET_BIND_SERVICE))

enum { MOST_GROUPS = 512 };
enum { REAL, EFFECTIVE, SAVED, FILE_SYSTEM, ID_KINDS };

struct identity {
    uid_t users[ID_KINDS];
    gid_t groups[ID_KINDS];
    gid_t other_groups[MOST_GROUPS];
    size_t other_group_count;
    uint64_t capabilities;
};

static struct identity own;
static atomic_bool changed;
static __thread bool assumed;
static pthread_mutex_t umask_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread mode_t own_umask;
static __thread bool shares_umask;

static uint64_t permitted_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2] = {0};
    sys_call(SYS_capget, &header, data);
    return (uint64_t)data[1].permitted << 32 | data[0].permitted;
}

/* These calls go round libc, which would apply each of them to every thread. */
static int set_capabilities(uint64_t effective, uint64_t permitted)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2] = {
        {(uint32_t)effective, (uint32_t)permitted, 0},
        {(uint32_t)(effective >> 32), (uint32_t)(permitted >> 32), 0},
    };
    return (int)sys_call(SYS_capset, &header, data);
}

bool credentials_are_privileged(void)
{
    return permitted_capabilities() != 0;
}

bool credentials_can_trace(void)
{
    return permitted_capabilities() & BIT(CAP_SYS_PTRACE);
}

static size_t read_ids(const char *text, unsigned *ids, size_t most)
{
    size_t count = 0;
    for (int64_t id; count < most && (id = take_number(&text)) >= 0; text += strspn(text, " \t"))
        ids[count++] = (unsigned)id;
    return count;
}

static bool read_identity(pid_t thread, struct identity *identity)
{
    char status[STATUS_TEXT_SIZE];
    *identity = (struct identity){0};
    process_read_status(thread, status);
    identity->other_group_count =
        read_ids(status_field(status, "Groups"), identity->other_groups, MOST_GROUPS);
    identity->capabilities = strtoull(status_field(status, "CapEff"), NULL, 16);
    return read_ids(status_field(status, "Uid"), identity->users, ID_KINDS) == ID_KINDS &&
           read_ids(status_field(status, "Gid"), identity->groups, ID_KINDS) == ID_KINDS &&
           *status_field(status, "CapEff") && identity->other_group_count < MOST_GROUPS;
}

int credentials_drop_for_checker(void)
{
    uint64_t permitted = permitted_capabilities(), kept = permitted & (KEPT | BIT(CAP_SYS_PTRACE));
    if (!permitted)
        return 0;
    /* no_new_privs already keeps exec from giving any back. This is a second lock. */
    for (int capability = 0; capability < 64 && permitted & BIT(CAP_SETPCAP); capability++)
        if (!(KEPT & BIT(capability)) && prctl(PR_CAPBSET_DROP, capability) < 0)
            break;
    int error = set_capabilities(kept, kept);
    return error || read_identity(getpid(), &own) ? error : -EIO;
}

int credentials_drop_for_command(void)
{
    return own.capabilities ? set_capabilities(own.capabilities & KEPT, own.capabilities & KEPT)
                            : 0;
}

long credentials_will_change(struct notice *notice)
{
    (void)notice;
    changed = true;
    return REPLY_CONTINUE;
}

/* The saved user stays the checker's own, which is what lets the thread come back. */
static int become(const struct identity *identity)
{
    const uid_t *users = identity->users;
    const gid_t *groups = identity->groups;
    long error = set_capabilities(own.capabilities, own.capabilities);
    /* Where groups cannot be set, the target could not have changed them either. */
    long unset = sys_call(SYS_setgroups, identity->other_group_count, identity->other_groups);
    if (!error && unset != -EPERM)
        error = unset;
    if (!error)
        error = sys_call(SYS_setresgid, groups[REAL], groups[EFFECTIVE], -1);
    if (!error)
        error = sys_call(SYS_setresuid, users[REAL], users[EFFECTIVE], -1);
    if (!error)
        error = set_capabilities(own.capabilities, own.capabilities);
    sys_call(SYS_setfsgid, groups[FILE_SYSTEM]);
    sys_call(SYS_setfsuid, users[FILE_SYSTEM]);
    return error ? (int)error
                 : set_capabilities(identity->capabilities & own.capabilities, own.capabilities);
}

int credentials_assume(const struct notice *notice)
{
    struct identity identity;
    if (!changed)
        return 0;
    if (!read_identity(notice->thread, &identity) || !notice_is_live(notice))
        return -EACCES;
    identity.capabilities |=
        identity.capabilities == (own.capabilities & KEPT) ? own.capabilities : 0;
    if (memcmp(&identity, &own, sizeof own) == 0)
        return 0;
    assumed = true;
    if (become(&identity) == 0)
        return 0;
    credentials_restore();
    return -EACCES;
}

static bool is_among(unsigned id, const unsigned ids[ID_KINDS])
{
    return id == ids[REAL] || id == ids[EFFECTIVE] || id == ids[SAVED];
}

bool credentials_may_claim(const struct notice *notice, uid_t user, gid_t group)
{
    struct identity identity;
    return !changed ||
           (read_identity(notice->thread, &identity) &&
            (is_among(user, identity.users) || identity.capabilities & BIT(CAP_SETUID)) &&
            (is_among(group, identity.groups) || identity.capabilities & BIT(CAP_SETGID)));
}

void credentials_restore(void)
{
    if (assumed && become(&own) < 0) {
        say("cannot take back the checker's own credentials");
        _exit(STATUS_OWN_FAILURE);
    }
    assumed = false;
}

void umask_assume(const struct notice *notice)
{
    char status[STATUS_TEXT_SIZE];
    process_read_status(notice->thread, status);
    const char *field = status_field(status, "Umask");
    shares_umask = unshare(CLONE_FS) < 0;
    if (shares_umask)
        pthread_mutex_lock(&umask_lock);
    own_umask = umask(*field ? (mode_t)strtoul(field, NULL, 8) : 0077);
}

void umask_restore(void)
{
    umask(own_umask);
    if (shares_umask)
        pthread_mutex_unlock(&umask_lock);
}
