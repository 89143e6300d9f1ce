#include "util/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/visible.h"
#include "util/say.h"
#include "util/stderr_queue.h"

#define CLEAR_LINE "\r\033[K"

enum { FIRST_MS = 500, EVERY_MS = 100, USUAL_WIDTH = 80 };

struct progress progress_begin_anywhere(bool quiet)
{
    return (struct progress){.next_shown = quiet ? INT64_MAX : milliseconds_now() + FIRST_MS,
                             .on_terminal = isatty(STDERR_FILENO)};
}

struct progress progress_begin(const char *what, size_t total)
{
    struct progress progress = progress_begin_anywhere(!isatty(STDERR_FILENO));
    progress.what = what;
    progress.total = total;
    return progress;
}

/* Within one row, since a line that wraps cannot be drawn over. */
static void draw(const char *what, const char *count)
{
    char buffer[1024];
    struct text line = text_over(buffer, sizeof buffer / 2);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t width = size.ws_col > 2 * strlen(count) ? size.ws_col : USUAL_WIDTH;
    size_t most = strlen(CLEAR_LINE) + width - strlen(count) - 1;
    text_add(&line, CLEAR_LINE);
    text_add_visible(&line, what);
    while (most < line.length && (buffer[most] & 0xc0) == 0x80)
        most--;
    text_cut(&line, most < line.length ? most : line.length);
    line.size = sizeof buffer;
    text_add(&line, count);
    print_unless_drawn_on(buffer, line.length);
}

void progress_show(struct progress *progress)
{
    char count[40] = "";
    if (milliseconds_now() < progress->next_shown)
        return;
    progress->next_shown = progress->on_terminal ? milliseconds_now() + EVERY_MS : INT64_MAX;
    if (!progress->on_terminal) {
        say("%s", progress->what);
        return;
    }
    if (progress->total)
        snprintf(count, sizeof count, ": %zu%%", 100 * progress->done / progress->total);
    else if (progress->done)
        snprintf(count, sizeof count, ": %zu files", progress->done);
    draw(progress->what, count);
    progress->shown = true;
}

void progress_advance(struct progress *progress)
{
    progress->done++;
    progress_show(progress);
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        print_unless_drawn_on(CLEAR_LINE, strlen(CLEAR_LINE));
    progress->shown = false;
}
