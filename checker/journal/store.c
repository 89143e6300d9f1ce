#include "journal/store.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/changeset.h"
#include "load/locations.h"
#include "util/own_files.h"

const char *store_path(struct arena *arena, const char *run)
{
    return join_path(arena, undo_directory(arena), run);
}

static int is_run(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

const char **store_runs(struct arena *arena)
{
    struct dirent **found = NULL;
    int count = scandir(undo_directory(arena), &found, is_run, versionsort);
    const char **runs = arena_take(arena, (size_t)(count + 1) * sizeof *runs + sizeof *runs);
    for (int i = 0; i < count; i++) {
        runs[i] = arena_copy(arena, found[i]->d_name);
        free(found[i]);
    }
    free(found);
    return runs;
}

int store_lock(const char *path, bool exclusive)
{
    int fd = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
    int error =
        fd < 0 ? 0 : (int)sys_call(SYS_flock, fd, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB);
    if (error)
        sys_close(fd);
    return error ? error : fd;
}

void store_prune(struct arena *arena)
{
    const char **runs = store_runs(arena);
    time_t oldest = time(NULL) - (time_t)JOURNAL_DAYS_KEPT * 24 * 60 * 60;
    uint64_t bytes = 0;
    size_t count = 0;
    while (runs[count])
        count++;
    for (size_t i = count; i-- > 0;) {
        const char *path = store_path(arena, runs[i]);
        struct stat status;
        if (sys_stat(AT_FDCWD, join_path(arena, path, BEFORE_FILE), &status, 0) < 0 &&
            stat(path, &status) < 0)
            continue;
        bytes += changeset_ending(path, arena).bytes + (uint64_t)status.st_size;
        if (status.st_mtime >= oldest && (bytes <= JOURNAL_BYTES_KEPT || i + 1 == count))
            continue;
        SCOPED int lock = store_lock(path, true);
        if (lock < 0)
            continue;
        unlinkat(lock, BEFORE_FILE, 0); /* first, so that half a journal is never used */
        remove_tree(path);
    }
}
