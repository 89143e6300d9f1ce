#include "syscalls/flags.h"

#include <stdio.h>

#include "path/pin.h"

bool call_flags_are_valid(const struct call *call)
{
    int flags = call->flags;
    switch (call->row->kind) {
    case CALL_OPEN:
    case CALL_OPEN_HOW:
        return open_flags_are_valid(flags);
    case CALL_RENAME:
        return flags == RENAME_EXCHANGE || !(flags & ~(RENAME_NOREPLACE | RENAME_WHITEOUT));
    case CALL_LINK:
        return !(flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH));
    case CALL_UNLINK:
        return !(flags & ~AT_REMOVEDIR);
    case CALL_CHMOD:
    case CALL_CHOWN:
        return !(flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
    default:
        return true;
    }
}
