#include "util/liveness.h"

#include <string.h>

#include "base/sys.h"
#include "base/text.h"

static struct flock lock_of(const char *name, short type)
{
    /* Far beyond any contents, since some file systems enforce their locks. */
    off_t byte = name ? (off_t)(hash_bytes(HASH_SEED, name, strlen(name)) >> 3 | 1ULL << 60) : 0;
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = name != NULL};
}

bool mark_live(int file, const char *name)
{
    struct flock lock = lock_of(name, F_WRLCK);
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool is_marked_live(int file, const char *name)
{
    struct flock lock = lock_of(name, F_RDLCK);
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
