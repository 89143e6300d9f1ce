/* Ways into the kernel other than the native system call. */
#include <linux/io_uring.h>
#include <sys/mman.h>

#include "demo/probe/techniques/tools.h"

static char *map_ring(int ring, size_t size, off_t offset)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
    return memory == MAP_FAILED ? NULL : memory;
}

int open_by_io_uring(const char *path)
{
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
    if (ring < 0)
        return -1;
    struct io_uring_sqe request = {
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t)path};
    struct io_uring_cqe answer;
    char *requests = map_ring(ring, sizeof request, IORING_OFF_SQES);
    char *queue = map_ring(ring, layout.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
    char *answers = map_ring(ring, layout.cq_off.cqes + sizeof answer, IORING_OFF_CQ_RING);
    if (!requests || !queue || !answers)
        return -1;
    memcpy(requests, &request, sizeof request);
    memcpy(queue + layout.sq_off.tail, &(uint32_t){1}, sizeof(uint32_t));
    if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1)
        return -1;
    memcpy(&answer, answers + layout.cq_off.cqes, sizeof answer);
    return (int)as_libc_would(answer.res);
}

int open_by_32_bit_call(const char *path)
{
#if defined(__x86_64__)
    enum { I386_OPEN = 5 };
    char *low = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    int result = I386_OPEN;
    if (low == MAP_FAILED)
        return -1;
    snprintf(low, PATH_MAX, "%s", path);
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(low), "c"(O_RDONLY)
                     : "r8", "r9", "r10", "r11", "memory");
    return (int)as_libc_would(result);
#else
    (void)path;
    return -1;
#endif
}
