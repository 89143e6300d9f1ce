#include "enforce/files.h"

#include <errno.h>
#include <linux/major.h>
#include <mqueue.h>
#include <sys/sysmacros.h>

#include "enforce/boundary.h"
#include "enforce/credentials.h"
#include "enforce/pins.h"
#include "enforce/terminals.h"
#include "engine/pin.h"
#include "watch/target.h"
#include "watch/workers.h"

static bool open_may_wait(const struct stat *status, int flags)
{
    return !(flags & O_NONBLOCK) &&
           (S_ISFIFO(status->st_mode) ||
            (S_ISCHR(status->st_mode) && major(status->st_rdev) != MEM_MAJOR));
}

static int open_as_target(struct notice *notice, int pin, int flags)
{
    const struct place *place = &notice->judgement.places[0];
    mode_t mode = (mode_t)notice->call.values[0];
    if (is_controlling_alias(&place->status))
        return open_controlling_terminal(notice, flags);
    if (pin >= 0 && !open_is_tmpfile(flags))
        return (int)sys_call(SYS_openat, AT_FDCWD, own_descriptor_path(pin).text,
                             flags & ~O_NOFOLLOW, mode);
    /* A FIFO may keep the open waiting, and nobody else could then borrow the umask. */
    if (!open_creates(flags) || open_may_wait(&place->status, flags))
        return judgement_open(&notice->judgement, flags & ~O_CREAT, mode);
    umask_assume(notice);
    int fd = pin >= 0 ? (int)sys_call(SYS_openat, pin, ".", flags, mode)
                      : judgement_open(&notice->judgement, flags, mode);
    umask_restore();
    return fd;
}

/*
 * A pid can pass to a process outside at any moment, but a pin stays with the process that had it.
 * So the owner of a file in /proc is checked again once it is pinned.
 */
static int pin_if_needed(struct notice *notice, int *pin)
{
    const struct place *place = &notice->judgement.places[0];
    const char *name;
    if (!place->proc_link[0] && !proc_path_owner(place->path, &name))
        return 0;
    *pin = pin_object(notice, 0);
    return *pin < 0 ? *pin : boundary_check_open(notice);
}

int open_for_target(struct notice *notice)
{
    const struct place *place = &notice->judgement.places[0];
    int flags = notice->call.flags | O_NOCTTY | O_CLOEXEC;
    SCOPED int pin = -1;
    int fd = pin_if_needed(notice, &pin);
    if (fd)
        return fd;
    if (open_may_wait(&place->status, flags))
        workers_hand_over(notice);
    fd = boundary_is_own_listing(notice) ? 0 : credentials_assume(notice);
    if (!fd)
        fd = open_as_target(notice, pin, flags);
    credentials_restore();
    if (fd >= 0 && boundary_was_crossed(place, fd)) {
        sys_close(fd);
        return -EACCES;
    }
    if (fd >= 0)
        terminals_note_opened(&place->status, fd);
    return fd;
}

static long create_name(struct notice *notice, int parent, const char *name)
{
    const struct call *call = &notice->call;
    umask_assume(notice);
    long result = sys_call(call->row->kind == CALL_MKDIR ? SYS_mkdirat : SYS_mknodat, parent, name,
                           call->values[0], call->values[1]);
    umask_restore();
    return result;
}

static long change_name(struct notice *notice, int source, const char *link_text)
{
    const struct call *call = &notice->call;
    const struct place *places = notice->judgement.places;
    char name[NAME_MAX + 2], new_name[NAME_MAX + 2];
    SCOPED int parent = pin_parent(&places[call->row->kind == CALL_LINK], name);
    if (parent < 0)
        return parent;
    switch (call->row->kind) {
    case CALL_SYMLINK:
        return sys_call(SYS_symlinkat, link_text, parent, name);
    case CALL_UNLINK:
        return sys_call(SYS_unlinkat, parent, name, call->flags);
    case CALL_LINK:
        return sys_call(SYS_linkat, AT_FDCWD, own_descriptor_path(source).text, parent, name,
                        (call->flags & ~AT_EMPTY_PATH) | AT_SYMLINK_FOLLOW);
    case CALL_RENAME: {
        SCOPED int new_parent = pin_parent(&places[1], new_name);
        return new_parent < 0
                   ? new_parent
                   : sys_call(SYS_renameat2, parent, name, new_parent, new_name, call->flags);
    }
    default:
        return create_name(notice, parent, name);
    }
}

static long change_name_for_target(struct notice *notice)
{
    enum call_kind kind = notice->call.row->kind;
    SCOPED int source = kind == CALL_LINK ? pin_object(notice, 0) : -1;
    long result = kind == CALL_LINK && source < 0 ? source : 0;
    if (kind == CALL_SYMLINK)
        result = target_read_string(notice, notice->paths[1], notice->call.values[0], PATH_MAX);
    if (!result && !(result = credentials_assume(notice)))
        result = change_name(notice, source, notice->paths[1]);
    credentials_restore();
    return result;
}

static long use_queue_for_target(struct notice *notice)
{
    const struct call *call = &notice->call;
    bool opens = call->row->kind == CALL_QUEUE_OPEN, sized = opens && call->values[1];
    struct mq_attr sizes;
    long result = sized ? target_read(notice, &sizes, call->values[1], sizeof sizes) : 0;
    if (result || (result = credentials_assume(notice)))
        return result;
    umask_assume(notice);
    result = sys_call(call->row->number, call->path[0], call->flags, call->values[0],
                      sized ? &sizes : NULL);
    umask_restore();
    credentials_restore();
    return opens ? reply_descriptor(notice, (int)result, O_CLOEXEC) : result;
}

long change_for_target(struct notice *notice)
{
    enum call_kind kind = notice->call.row->kind;
    if (kind == CALL_QUEUE_OPEN || kind == CALL_QUEUE_UNLINK)
        return use_queue_for_target(notice);
    return kind <= CALL_UNLINK ? change_name_for_target(notice)
                               : change_metadata_for_target(notice);
}
