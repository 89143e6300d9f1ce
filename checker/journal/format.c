#include "journal/format.h"

#include <errno.h>
#include <string.h>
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

int entry_write(int fd, const struct journal_entry *entry)
{
    static const char zeros[ALIGNMENT];
    struct entry_header header = {entry->kind, (uint32_t)strlen(entry->path), entry->extra.size,
                                  entry->number,
                                  entry->state ? *entry->state : (struct file_state){0}};
    size_t size = size_of(&header),
           unpadded = sizeof header + header.path_length + 1 + header.extra_size;
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)entry->path, header.path_length + 1},
                            {entry->extra.bytes, entry->extra.size},
                            {(void *)zeros, size - unpadded}};
    ssize_t written = TEMP_FAILURE_RETRY(writev(fd, parts, COUNT(parts)));
    return written < 0 ? -errno : (size_t)written < size ? -ENOSPC : 0;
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
    *entry = (struct journal_entry){
        header->kind, header->number, path, &header->state, {(char *)extra, header->extra_size}};
    *at += size_of(header);
    return true;
}
