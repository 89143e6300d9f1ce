#include "base/entries.h"

#include <dirent.h>
#include <string.h>

#include "base/sys.h"

enum { BATCH_BYTES = 16 * 1024 };

bool visit_entries(int directory, entry_visitor *visit, void *context)
{
    SCOPED int fd = directory;
    char *batch = fd < 0 ? NULL : sys_map(BATCH_BYTES);
    bool going = batch != NULL;
    long length = 0;
    while (going && (length = sys_call(SYS_getdents64, fd, batch, BATCH_BYTES)) > 0) {
        for (long at = 0; going && at < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(batch + at);
            at += entry->d_reclen;
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                going = visit(context, fd, entry->d_name);
        }
    }
    sys_unmap(batch, BATCH_BYTES);
    return going && length == 0;
}
