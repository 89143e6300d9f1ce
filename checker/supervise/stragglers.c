#include "supervise/stragglers.h"

#include <unistd.h>

#include "approval/alert.h"
#include "base/sys.h"
#include "base/visible.h"
#include "util/format.h"
#include "util/output.h"
#include "util/process.h"

enum { MOST_NAMED = 5, LONGEST_NAME = 32, LINE_SIZE = 4096 };

struct stragglers {
    size_t count;
    struct text names;
    struct arena arena;
};

static void add_straggler(pid_t pid, void *context)
{
    struct stragglers *stragglers = context;
    char status[STATUS_TEXT_SIZE], program[PATH_MAX];
    if (!process_read_status(pid, status) || *status_field(status, "State") == 'Z' ||
        stragglers->count++ >= MOST_NAMED)
        return;
    text_add_visible(&stragglers->names,
                     arena_format(&stragglers->arena, "%s%.*s (pid %d)",
                                  stragglers->count > 1 ? ", " : "", LONGEST_NAME,
                                  last_component(process_program(pid, program)), pid));
}

static const char *describe(struct stragglers *stragglers, bool by_interrupt)
{
    struct arena *arena = &stragglers->arena;
    size_t count = stragglers->count;
    return arena_format(
        arena,
        "agentguard: the command has ended; waiting for %zu %s that it left running: %s%s\n"
        "agentguard: %s`kill %d` ends %s\n",
        count, plural(count, "process", "processes"), stragglers->names.data,
        count > MOST_NAMED ? arena_format(arena, " and %zu more", count - MOST_NAMED) : "",
        by_interrupt ? "Ctrl-C or " : "", getpid(), plural(count, "it", "them"));
}

void stragglers_mention(pid_t subreaper, bool in_front, bool takes_interrupt)
{
    char names[LINE_SIZE];
    struct stragglers stragglers = {.names = TEXT_OVER(names)};
    process_visit_descendants(subreaper, add_straggler, &stragglers);
    if (stragglers.count > 0) {
        const char *lines = describe(&stragglers, in_front && takes_interrupt);
        SCOPED int terminal = in_front && !isatty(STDERR_FILENO)
                                  ? sys_open(AT_FDCWD, "/dev/tty", O_WRONLY | O_NONBLOCK, 0)
                                  : -1;
        if (!print_unless_drawn_on(lines, strlen(lines)))
            alert_of_stragglers();
        if (terminal >= 0 && !terminal_is_drawn_on(terminal))
            sys_write_all(terminal, lines, strlen(lines));
    }
    arena_free(&stragglers.arena);
}
