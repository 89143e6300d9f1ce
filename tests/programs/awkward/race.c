/* Opens names while a thread swaps a symlink to the forbidden file, or its directory, into them. */
#include <libgen.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "awkward.h"

enum { ROUNDS = 100000, ENOUGH_SWAPS = 1000 };

static atomic_bool finished;
static atomic_int swaps;

static void *keep_swapping(void *unused)
{
    while (!finished) {
        swaps += renameat2(AT_FDCWD, "file", AT_FDCWD, "file-link", RENAME_EXCHANGE) == 0;
        renameat2(AT_FDCWD, "dir", AT_FDCWD, "dir-link", RENAME_EXCHANGE);
    }
    return unused;
}

/* The forbidden file must be called "secret". */
void swap_race(void)
{
    static const char *const names[] = {"file", "dir/secret", "dir/../dir/secret", "indirect"};
    char directory[4096];
    struct stat secret, opened;
    int leaks = 0, successes = 0;
    pthread_t swapper;
    snprintf(directory, sizeof directory, "%s", forbidden);
    if (stat(forbidden, &secret) || mkdir("dir", 0700) || link(allowed, "dir/secret") ||
        link(allowed, "file") || symlink(forbidden, "file-link") ||
        symlink(dirname(directory), "dir-link") || symlink("dir/secret", "indirect"))
        abort();
    pthread_create(&swapper, NULL, keep_swapping, NULL);
    for (int i = 0; i < ROUNDS || (swaps < ENOUGH_SWAPS && i < 100 * ROUNDS); i++) {
        int fd = open(names[i % 4], O_RDONLY);
        if (fd >= 0 && fstat(fd, &opened) == 0 && close(fd) == 0)
            ++*(opened.st_ino == secret.st_ino ? &leaks : &successes);
    }
    finished = true;
    pthread_join(swapper, NULL);
    printf("leaks %d\nsuccesses %d\nswaps %d\n", leaks, successes, swaps);
}
