#include "journal/format.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/sys.h"

enum { ALIGNMENT = 8 };

_Static_assert(JOURNAL_MAGIC_SIZE % ALIGNMENT == 0 && sizeof(struct entry_header) == 120,
               "the layout is stored");

static size_t size_of(const struct entry_header *header)
{
    size_t size = sizeof *header + header->path_length + header->extra_size + 2;
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

int entry_write(int fd, off_t *at, const struct journal_entry *entry, const struct bare_entry *next)
{
    static const char zeros[ALIGNMENT];
    const char *path = entry->path ? entry->path : "";
    struct entry_header header = {.kind = (uint16_t)entry->kind,
                                  .flags = (uint16_t)entry->flags,
                                  .path_length = (uint32_t)strlen(path),
                                  .extra_size = (uint32_t)entry->extra.size,
                                  .step = entry->step,
                                  .number = entry->number,
                                  .state = entry->state ? *entry->state : (struct file_state){0}};
    size_t unpadded = sizeof header + header.path_length + 1 + header.extra_size,
           size = size_of(&header) + (next ? sizeof *next : 0);
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)path, header.path_length + 1},
                            {entry->extra.bytes, entry->extra.size},
                            {(void *)zeros, size_of(&header) - unpadded},
                            {(void *)next, next ? sizeof *next : 0}};
    ssize_t written = TEMP_FAILURE_RETRY(pwritev(fd, parts, COUNT(parts), *at));
    if (written < 0 || (size_t)written < size)
        return written < 0 ? -errno : -ENOSPC;
    *at += written;
    return 0;
}

bool entry_read(const char *bytes, size_t size, size_t *at, struct journal_entry *entry)
{
    *at = *at ? *at : JOURNAL_MAGIC_SIZE;
    if (*at > size || size - *at < sizeof(struct entry_header))
        return false;
    const struct entry_header *header = (const struct entry_header *)(bytes + *at);
    if (header->extra_size > size || size_of(header) > size - *at)
        return false;
    const char *path = (const char *)(header + 1), *extra = path + header->path_length + 1;
    if (strnlen(path, header->path_length + 1UL) != header->path_length ||
        extra[header->extra_size])
        return false;
    *entry = (struct journal_entry){.kind = header->kind,
                                    .flags = header->flags,
                                    .step = header->step,
                                    .number = header->number,
                                    .path = path,
                                    .state = &header->state,
                                    .extra = {(char *)extra, header->extra_size}};
    *at += size_of(header);
    return true;
}

struct mapping map_descriptor(int fd)
{
    struct file_state state;
    if (fd < 0 || state_of_inode(fd, &state) < 0)
        return (struct mapping){0};
    void *bytes = mmap(NULL, state.size, PROT_READ, MAP_PRIVATE, fd, 0);
    return bytes == MAP_FAILED ? (struct mapping){0}
                               : (struct mapping){bytes, state.size, state.modified};
}

struct mapping map_file(int directory, const char *name)
{
    SCOPED int fd = sys_open(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    return map_descriptor(fd);
}
