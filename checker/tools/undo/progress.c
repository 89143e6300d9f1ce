#include "tools/undo/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum { FIRST_MS = 500, EVERY_MS = 100 };

struct progress progress_begin(const char *what, size_t total)
{
    return (struct progress){.what = what,
                             .total = total,
                             .next_shown =
                                 isatty(STDERR_FILENO) ? milliseconds_now() + FIRST_MS : INT64_MAX};
}

void progress_advance(struct progress *progress)
{
    progress->done++;
    if (milliseconds_now() < progress->next_shown)
        return;
    fprintf(stderr, "\r%s: %zu%%", progress->what, 100 * progress->done / progress->total);
    progress->next_shown = milliseconds_now() + EVERY_MS;
    progress->shown = true;
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
