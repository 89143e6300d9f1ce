/* Sizes, modes, owners, times and attributes. Each is set through the pin's name in /proc. */
#include <errno.h>
#include <linux/limits.h>

#include "enforce/credentials.h"
#include "enforce/files.h"
#include "enforce/pins.h"
#include "watch/target.h"

enum { PAGE = 4096, MICROSECONDS = 1000000 };

/* The arguments that the call keeps in the target's memory. */
struct copies {
    struct timespec times[2];
    char key[XATTR_NAME_MAX + 1];
    struct {
        uint64_t address;
        uint32_t size, flags;
    } value; /* as setxattrat takes it */
    char data[XATTR_SIZE_MAX];
};

static int copy_times(const struct notice *notice, struct timespec times[2])
{
    enum call_kind kind = notice->call.row->kind;
    time_t seconds[2] = {0};
    if (kind == CALL_UTIME) {
        int error = target_read(notice, seconds, notice->call.values[0], sizeof seconds);
        times[0] = (struct timespec){seconds[0], 0};
        times[1] = (struct timespec){seconds[1], 0};
        return error;
    }
    int error = target_read(notice, times, notice->call.values[0], 2 * sizeof *times);
    for (int i = 0; !error && kind == CALL_UTIMES && i < 2; i++) {
        if (times[i].tv_nsec < 0 || times[i].tv_nsec >= MICROSECONDS)
            return -EINVAL;
        times[i].tv_nsec *= 1000;
    }
    return error;
}

static int copy_attribute(const struct notice *notice, struct copies *copies)
{
    const long *values = notice->call.values;
    enum call_kind kind = notice->call.row->kind;
    int error = target_read_string(notice, copies->key, values[0], sizeof copies->key);
    if (error || kind == CALL_REMOVEXATTR)
        return error == -ENAMETOOLONG ? -ERANGE : error;
    if (kind == CALL_SETXATTR_AT) {
        error = (size_t)values[2] < sizeof copies->value
                    ? -EINVAL
                    : target_read(notice, &copies->value, values[1], sizeof copies->value);
    } else {
        copies->value.address = (uint64_t)values[1];
        copies->value.size = (size_t)values[2] > UINT32_MAX ? UINT32_MAX : (uint32_t)values[2];
        copies->value.flags = (uint32_t)values[3];
    }
    if (error || copies->value.size > sizeof copies->data)
        return error ? error : -E2BIG;
    return target_read(notice, copies->data, (long)copies->value.address, copies->value.size);
}

static int copy_arguments(const struct notice *notice, struct copies *copies)
{
    const struct call *call = &notice->call;
    enum call_kind kind = call->row->kind;
    if (call->flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    if (kind >= CALL_UTIME && kind <= CALL_UTIMENS)
        return call->values[0] ? copy_times(notice, copies->times) : 0;
    if (kind >= CALL_SETXATTR && kind <= CALL_REMOVEXATTR)
        return copy_attribute(notice, copies);
    if (kind != CALL_SETATTR)
        return 0;
    return (size_t)call->values[1] > PAGE
               ? -E2BIG
               : target_read(notice, copies->data, call->values[0], (size_t)call->values[1]);
}

static long apply(const struct call *call, int pin, const struct copies *copies)
{
    struct proc_path link = own_descriptor_path(pin);
    const long *values = call->values;
    struct stat status;
    switch (call->row->kind) {
    case CALL_TRUNCATE:
        return sys_call(SYS_truncate, link.text, values[0]);
    case CALL_CHMOD:
        if (sys_stat(pin, "", &status, AT_EMPTY_PATH) == 0 && S_ISLNK(status.st_mode))
            return -EOPNOTSUPP;
        return sys_call(SYS_fchmodat, AT_FDCWD, link.text, values[0]);
    case CALL_CHOWN:
        return sys_call(SYS_fchownat, pin, "", values[0], values[1], AT_EMPTY_PATH);
    case CALL_SETXATTR:
    case CALL_SETXATTR_AT:
        return sys_call(SYS_setxattr, link.text, copies->key, copies->data, copies->value.size,
                        copies->value.flags);
    case CALL_REMOVEXATTR:
        return sys_call(SYS_removexattr, link.text, copies->key);
    case CALL_SETATTR:
        return sys_call(SYS_file_setattr, AT_FDCWD, link.text, copies->data, values[1], 0);
    default:
        return sys_call(SYS_utimensat, AT_FDCWD, link.text, values[0] ? copies->times : NULL, 0);
    }
}

long change_metadata_for_target(struct notice *notice)
{
    struct copies copies;
    copies.value.size = copies.value.flags = 0;
    long result = copy_arguments(notice, &copies);
    if (result)
        return result;
    SCOPED int pin = pin_object(notice, 0);
    if (pin < 0)
        return pin;
    if (!(result = credentials_assume(notice)))
        result = apply(&notice->call, pin, &copies);
    credentials_restore();
    return result;
}
