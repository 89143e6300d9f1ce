#include "watch/target.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/mman.h>

#include "engine/sys.h"
#include "launch/process.h"

enum {
    PAGE = 4096,
    FIRST_PIECE = 256,
    ARGV_SLOTS = 1024 * 1024,
    ARGV_TEXT = 8 * 1024 * 1024, /* more than any exec accepts */
    ARGV_SPACE = ARGV_SLOTS * sizeof(char *) + ARGV_TEXT,
    ARGV_KEPT = 32 * 1024,
};

static int transfer(const struct notice *notice, long number, void *here, size_t size,
                    const struct iovec *parts, size_t count)
{
    struct iovec local = {here, size};
    long done = sys_call6(number, notice->thread, (long)&local, 1, (long)parts, (long)count, 0);
    if (done == (long)size)
        return 0;
    return done >= 0 || done == -EFAULT || done == -ESRCH || done == -EINVAL ? -EFAULT : -EPERM;
}

int target_gather(const struct notice *notice, void *copy, size_t size, const struct iovec *parts,
                  size_t count)
{
    return transfer(notice, SYS_process_vm_readv, copy, size, parts, count);
}

int target_scatter(const struct notice *notice, const void *data, size_t size,
                   const struct iovec *parts, size_t count)
{
    if (!notice_is_live(notice))
        return -EFAULT;
    return transfer(notice, SYS_process_vm_writev, (void *)data, size, parts, count);
}

int target_read(const struct notice *notice, void *copy, long address, size_t size)
{
    return target_gather(notice, copy, size, &(struct iovec){(void *)address, size}, 1);
}

int target_write(const struct notice *notice, long address, const void *data, size_t size)
{
    return target_scatter(notice, data, size, &(struct iovec){(void *)address, size}, 1);
}

/* A string may end just before an unmapped page, so no read crosses into the next one. */
static size_t piece_at(long address, size_t most)
{
    size_t to_page_end = PAGE - (size_t)address % PAGE;
    return to_page_end < most ? to_page_end : most;
}

int target_read_string(const struct notice *notice, char *copy, long address, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        size_t most = done == 0 && size > FIRST_PIECE ? FIRST_PIECE : size - done;
        piece = piece_at((long)((size_t)address + done), most);
        int error = target_read(notice, copy + done, (long)((size_t)address + done), piece);
        if (error || memchr(copy + done, '\0', piece))
            return error;
    }
    copy[size - 1] = '\0';
    return -ENAMETOOLONG;
}

/* A window on the target's array of pointers, so that each does not cost a call. */
struct pointers {
    size_t next, width, used, filled;
    char bytes[FIRST_PIECE];
};

static int take_pointer(const struct notice *notice, struct pointers *array, long *pointer)
{
    if (array->used == array->filled) {
        size_t size = piece_at((long)array->next, sizeof array->bytes);
        size = size < array->width ? array->width : size - size % array->width;
        int error = target_read(notice, array->bytes, (long)array->next, size);
        if (error)
            return error;
        array->next += size;
        array->used = 0;
        array->filled = size;
    }
    memcpy(pointer, array->bytes + array->used, array->width);
    array->used += array->width;
    return 0;
}

int target_read_argv(struct notice *notice, long address, char ***argv)
{
    struct pointers array = {.next = (size_t)address,
                             .width = notice->foreign ? sizeof(uint32_t) : sizeof(char *)};
    if (!notice->argv_space && !(notice->argv_space = sys_map(ARGV_SPACE)))
        return -ENOMEM;
    char **slots = *argv = (char **)notice->argv_space, *text = (char *)(slots + ARGV_SLOTS);
    for (size_t i = 0; i < ARGV_SLOTS; i++) {
        long pointer = 0;
        slots[i] = NULL;
        int error = address ? take_pointer(notice, &array, &pointer) : 0;
        if (error || !pointer)
            return error;
        slots[i] = text + notice->argv_bytes;
        if (notice->argv_bytes + 2 > ARGV_TEXT)
            break;
        error = target_read_string(notice, slots[i], pointer, ARGV_TEXT - notice->argv_bytes);
        notice->argv_bytes += strlen(slots[i]) + 1;
        if (error)
            return error == -ENAMETOOLONG ? -E2BIG : error;
    }
    return -E2BIG;
}

void target_forget_argv(struct notice *notice)
{
    if (notice->argv_bytes > ARGV_KEPT)
        madvise(notice->argv_space, ARGV_SPACE, MADV_DONTNEED);
    notice->argv_bytes = 0;
}

void target_release(struct notice *notice)
{
    sys_unmap(notice->argv_space, ARGV_SPACE);
}

/* A structure may be longer than the kernel knows, if the rest is zero. */
static int check_extension(const struct notice *notice, long address, size_t size)
{
    char extension[PAGE] = {0};
    int error = target_read(notice, extension, address, size);
    for (size_t i = 0; !error && i < size; i++)
        error = extension[i] ? -E2BIG : 0;
    return error;
}

/* Nearly every open under check comes this way, so one read tries for both arguments. */
static int copy_open_how(struct notice *notice)
{
    struct call *call = &notice->call;
    struct open_how how;
    size_t size = (size_t)call->values[1], piece = piece_at((long)call->path[0], FIRST_PIECE);
    char both[sizeof how + FIRST_PIECE];
    struct iovec parts[] = {{(void *)call->values[0], sizeof how}, {(void *)call->path[0], piece}};
    if (size < sizeof how || size > PAGE)
        return size > PAGE ? -E2BIG : -EINVAL;
    bool adjacent = (size_t)call->path[0] - (size_t)call->values[0] == sizeof how;
    parts[0].iov_len += adjacent ? piece : 0;
    int error = target_gather(notice, both, sizeof how + piece, parts, adjacent ? 1 : 2);
    if (!error && size > sizeof how)
        error = check_extension(notice, call->values[0] + (long)sizeof how, size - sizeof how);
    if (error)
        return error;
    memcpy(&how, both, sizeof how);
    if (!memccpy(notice->paths[0], both + sizeof how, '\0', piece))
        error = target_read_string(notice, notice->paths[0], (long)call->path[0], PATH_MAX);
    call->path[0] = notice->paths[0];
    return error ? error : call_take_how(call, &how);
}

int target_copy_call(struct notice *notice)
{
    struct call *call = &notice->call;
    if (call->row->kind == CALL_OPEN_HOW)
        return copy_open_how(notice);
    for (size_t i = 0; i < call->path_count; i++) {
        int error = target_read_string(notice, notice->paths[i], (long)call->path[i], PATH_MAX);
        if (error)
            return error;
        call->path[i] = notice->paths[i];
    }
    char **argv = NULL;
    if (call->row->kind != CALL_EXEC)
        return 0;
    int error = target_read_argv(notice, call->values[0], &argv);
    call->values[0] = (long)argv;
    return error;
}

struct proc_path target_descriptor_path(const struct notice *notice, int fd)
{
    char name[24];
    snprintf(name, sizeof name, "fd/%d", fd);
    return proc_path(notice->thread, fd == AT_FDCWD ? "cwd" : name);
}

int target_check_restrictions(const struct notice *notice)
{
    const struct call *call = &notice->call;
    if (!call->resolve)
        return 0;
    int dir = sys_open(AT_FDCWD, target_descriptor_path(notice, call->dir[0]).text, O_PATH, 0);
    int error = call_check_restrictions(call, dir < 0 ? -1 : dir);
    if (dir >= 0)
        sys_close(dir);
    return error;
}

int target_take_descriptor(const struct notice *notice, int fd)
{
    long handle = sys_call(SYS_pidfd_open, notice->thread, PIDFD_FOR_THREAD);
    if (handle == -EINVAL)
        handle = sys_call(SYS_pidfd_open, notice_process(notice), 0);
    if (handle < 0)
        return (int)handle;
    long taken = notice_is_live(notice) ? sys_call(SYS_pidfd_getfd, handle, fd, 0) : -ESRCH;
    sys_close((int)handle);
    return (int)taken;
}

int target_read_address(const struct notice *notice, struct socket_address *copy, long address,
                        int length)
{
    *copy = (struct socket_address){.length = (socklen_t)length};
    if (copy->length > sizeof copy->storage)
        return -EINVAL;
    return target_read(notice, &copy->storage, address, copy->length);
}

size_t target_message_count(const struct notice *notice)
{
    unsigned count = notice->call.row->kind == CALL_SENDMMSG ? (unsigned)notice->call.values[1] : 1;
    return count < UIO_MAXIOV ? count : UIO_MAXIOV;
}

static int read_header(const struct notice *notice, size_t index, struct msghdr *message)
{
    const long *values = notice->call.values;
    if (notice->call.row->kind == CALL_SENDTO) {
        *message =
            (struct msghdr){.msg_name = (void *)values[2], .msg_namelen = (socklen_t)values[3]};
        return 0;
    }
    if (!notice->foreign)
        return target_read(notice, message,
                           (long)((size_t)values[0] + index * sizeof(struct mmsghdr)),
                           sizeof *message);
    uint32_t narrow[8] = {0}; /* a 32-bit mmsghdr, which starts with the name and its length */
    int error =
        target_read(notice, narrow, values[0] + (long)(index * sizeof narrow), 2 * sizeof *narrow);
    *message = (struct msghdr){.msg_name = (void *)(uintptr_t)narrow[0], .msg_namelen = narrow[1]};
    return error;
}

int target_read_message(const struct notice *notice, size_t index, struct msghdr *message,
                        struct socket_address *address)
{
    int error = read_header(notice, index, message);
    address->length = 0;
    if (error || !message->msg_name)
        return error;
    int length = (int)message->msg_namelen;
    if (notice->call.row->kind != CALL_SENDTO && length > (int)sizeof address->storage)
        length = sizeof address->storage;
    return target_read_address(notice, address, (long)message->msg_name, length);
}
