#include "stderr.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"

enum { HELD_BYTES = 2048 };

static struct stat not_stderr;
static char held[HELD_BYTES];
static atomic_size_t held_length;
static atomic_bool held_too_much;

void avoid_stderr(void)
{
    sys_stat(STDERR_FILENO, "", &not_stderr, AT_EMPTY_PATH);
}

static bool has_stderr(void)
{
    struct stat status;
    return sys_stat(STDERR_FILENO, "", &status, AT_EMPTY_PATH) == 0 &&
           !(S_ISREG(status.st_mode) && same_file(&status, &not_stderr));
}

static void hold(const char *data, size_t length)
{
    size_t start = held_length;
    do {
        if (length > sizeof held - start) {
            held_too_much = true;
            return;
        }
    } while (!atomic_compare_exchange_weak(&held_length, &start, start + length));
    memcpy(held + start, data, length);
}

void print_to_stderr(const char *data, size_t length)
{
    if (terminal_is_drawn_on(STDERR_FILENO))
        hold(data, length);
    else if (has_stderr())
        sys_write_all(STDERR_FILENO, data, length);
}

/* It only reads when nothing is held, so that a fork copies no page for it. */
static void forget_held(void)
{
    if (held_length > 0 || held_too_much) {
        held_length = 0;
        held_too_much = false;
    }
}

__attribute__((constructor)) static void leave_held_to_parent(void)
{
    pthread_atfork(NULL, NULL, forget_held);
}

__attribute__((destructor)) static void print_held(void)
{
    static const char more[] = "agentguard: and more; `agentguard report` shows the log\n";
    if ((held_length == 0 && !held_too_much) || terminal_is_drawn_on(STDERR_FILENO))
        return;
    print_to_stderr(held, held_length);
    if (held_too_much)
        print_to_stderr(more, sizeof more - 1);
}
