#include "broker/files.h"

#include <errno.h>
#include <linux/major.h>
#include <mqueue.h>
#include <sys/sysmacros.h>

#include "broker/boundary.h"
#include "broker/pins.h"
#include "broker/terminals.h"
#include "notify/credentials.h"
#include "notify/target.h"
#include "notify/workers.h"
#include "path/pin.h"

static bool open_may_wait(const struct stat *status, int flags)
{
    return !(flags & O_NONBLOCK) &&
           (S_ISFIFO(status->st_mode) ||
            (S_ISCHR(status->st_mode) && major(status->st_rdev) != MEM_MAJOR));
}

static int open_judged(struct notification *notification, int pin, int flags)
{
    const struct resolved_path *resolved = &notification->judgement.paths[0];
    mode_t mode = notification->call.mode;
    if (is_controlling_alias(&resolved->status))
        return open_controlling_terminal(notification, flags);
    if (pin >= 0 && !open_is_tmpfile(flags))
        return (int)sys_call(SYS_openat, AT_FDCWD, own_descriptor_path(pin).text,
                             flags & ~O_NOFOLLOW, mode);
    /* A FIFO may keep the open waiting, and nobody else could then borrow the umask. */
    if (!open_creates(flags) || open_may_wait(&resolved->status, flags))
        return judgement_open(&notification->judgement, flags & ~O_CREAT, mode);
    BORROW_UMASK(notification);
    return pin >= 0 ? (int)sys_call(SYS_openat, pin, ".", flags, mode)
                    : judgement_open(&notification->judgement, flags, mode);
}

static int open_as_target(struct notification *notification, int pin, int flags)
{
    if (boundary_is_own_listing(notification))
        return open_judged(notification, pin, flags);
    BORROW_CREDENTIALS(borrowed, notification);
    return borrowed.error ? borrowed.error : open_judged(notification, pin, flags);
}

/*
 * A pid can pass to a process outside at any moment, but a pin stays with the process that had it.
 * So the owner of a file in /proc is checked again once it is pinned.
 */
static int pin_if_needed(struct notification *notification, int *pin)
{
    const struct resolved_path *resolved = &notification->judgement.paths[0];
    const char *name;
    if (!resolved->proc_link[0] && !proc_path_owner(resolved->path, &name))
        return 0;
    *pin = pin_object(notification, 0);
    return *pin < 0 ? *pin : boundary_check_open(notification);
}

int open_for_target(struct notification *notification)
{
    const struct resolved_path *resolved = &notification->judgement.paths[0];
    int flags = notification->call.flags | O_NOCTTY | O_CLOEXEC;
    SCOPED int pin = -1;
    int fd = pin_if_needed(notification, &pin);
    if (fd)
        return fd;
    if (open_may_wait(&resolved->status, flags))
        workers_hand_over(notification);
    fd = open_as_target(notification, pin, flags);
    if (fd >= 0 && boundary_was_crossed(notification, fd)) {
        sys_close(fd);
        return -EACCES;
    }
    if (fd >= 0)
        terminals_note_opened(notification, &resolved->status, fd);
    return fd;
}

static long create_name(struct notification *notification, int parent, const char *name)
{
    const struct call *call = &notification->call;
    BORROW_UMASK(notification);
    return sys_call(call->row->kind == CALL_MKDIR ? SYS_mkdirat : SYS_mknodat, parent, name,
                    call->mode, call->device);
}

static long change_name(struct notification *notification, int source, const char *link_text)
{
    const struct call *call = &notification->call;
    const struct resolved_path *paths = notification->judgement.paths;
    char name[NAME_MAX + 2], new_name[NAME_MAX + 2];
    SCOPED int parent = pin_parent(&paths[call->row->kind == CALL_LINK], name);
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
        SCOPED int new_parent = pin_parent(&paths[1], new_name);
        return new_parent < 0
                   ? new_parent
                   : sys_call(SYS_renameat2, parent, name, new_parent, new_name, call->flags);
    }
    default:
        return create_name(notification, parent, name);
    }
}

static long change_name_for_target(struct notification *notification)
{
    enum call_kind kind = notification->call.row->kind;
    SCOPED int source = kind == CALL_LINK ? pin_object(notification, 0) : -1;
    long result = kind == CALL_LINK && source < 0 ? source : 0;
    if (kind == CALL_SYMLINK)
        result = target_read_string(notification, notification->paths[1],
                                    (long)notification->call.link_text, PATH_MAX);
    if (result)
        return result;
    BORROW_CREDENTIALS(borrowed, notification);
    return borrowed.error ? borrowed.error
                          : change_name(notification, source, notification->paths[1]);
}

static long use_queue_for_target(struct notification *notification)
{
    const struct call *call = &notification->call;
    struct mq_attr sizes;
    long result =
        call->data ? target_read(notification, &sizes, (long)call->data, sizeof sizes) : 0;
    if (result)
        return result;
    BORROW_UMASK(notification);
    result = CALL_AS_TARGET(notification, call->row->number, call->path[0], call->flags, call->mode,
                            call->data ? &sizes : NULL);
    return call->row->kind == CALL_QUEUE_OPEN
               ? reply_descriptor(notification, (int)result, O_CLOEXEC)
               : result;
}

long change_for_target(struct notification *notification)
{
    if (call_has(&notification->call, CALL_ON_QUEUE))
        return use_queue_for_target(notification);
    return call_has(&notification->call, CALL_CHANGES_NAMES)
               ? change_name_for_target(notification)
               : change_metadata_for_target(notification);
}
