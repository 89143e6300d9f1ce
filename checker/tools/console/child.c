#include "tools/console/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/status.h"
#include "base/sys.h"
#include "base/text.h"
#include "util/lines.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/subreaper.h"

enum { STREAMS = 3, READ_SIZE = 64 * 1024, MOST_KEPT = 8 * 1024 * 1024 };

static _Noreturn void become(const char *const *words, int pipes[STREAMS][2])
{
    struct arena arena = {0};
    size_t count = 0;
    while (words[count])
        count++;
    const char **argv = arena_take(&arena, (count + 2) * sizeof *argv);
    argv[0] = own_program(&arena);
    memcpy(argv + 1, words, count * sizeof *argv);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    for (int stream = 0; stream < STREAMS; stream++)
        dup2(pipes[stream][stream != STDIN_FILENO], stream);
    execv(argv[0], (char *const *)argv);
    say("cannot start %s: %s", argv[0], strerror(errno));
    _exit(STATUS_OWN_FAILURE);
}

bool child_spawn(struct child *child, const char *const *words, bool dies_with_console)
{
    int pipes[STREAMS][2], made = 0;
    while (made < STREAMS && pipe2(pipes[made], O_CLOEXEC) == 0)
        made++;
    pid_t console = getpid(), pid = made == STREAMS ? fork() : -1;
    if (pid == 0) {
        if (dies_with_console && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != console))
            _exit(STATUS_OWN_FAILURE);
        become(words, pipes);
    }
    for (int stream = 0; stream < made; stream++) {
        int ours = pipes[stream][stream == STDIN_FILENO];
        sys_close(pipes[stream][stream != STDIN_FILENO]);
        if (pid < 0)
            sys_close(ours);
        else
            fcntl(ours, F_SETFL, O_NONBLOCK);
    }
    if (pid > 0)
        *child = (struct child){
            .pid = pid, .input = pipes[0][1], .output.fd = pipes[1][0], .errors.fd = pipes[2][0]};
    return pid > 0;
}

static void append(struct child_stream *stream, const char *bytes, size_t count)
{
    size_t left = stream->length - stream->taken;
    stream->overflowed |= left + count > MOST_KEPT;
    if (stream->overflowed)
        return;
    if (stream->taken)
        memmove(stream->data, stream->data + stream->taken, left);
    char *data = realloc(stream->data, left + count + 1);
    if (!data)
        abort();
    memcpy(data + left, bytes, count);
    data[left + count] = '\0';
    *stream = (struct child_stream){.fd = stream->fd, .data = data, .length = left + count};
}

static bool read_stream(struct child_stream *stream)
{
    static char bytes[READ_SIZE];
    if (stream->fd < 0)
        return false;
    ssize_t count = read(stream->fd, bytes, sizeof bytes);
    if (count < 0 && errno == EAGAIN)
        return false;
    if (count > 0) {
        append(stream, bytes, (size_t)count);
    } else {
        close(stream->fd);
        stream->fd = -1;
    }
    return true;
}

bool child_read(struct child *child)
{
    if (!child->pid)
        return false;
    bool has_errors = read_stream(&child->errors);
    return read_stream(&child->output) || has_errors;
}

const char *child_next_line(struct child *child)
{
    struct child_stream *stream = &child->output;
    if (stream->overflowed) {
        /* A line too long to keep is lost. Its tail is no JSON, so its reader passes over it. */
        stream->taken = stream->length;
        stream->overflowed = false;
    }
    const char *line = take_whole_line(stream->data, stream->length, &stream->taken);
    child->has_spoken |= line != NULL;
    return line;
}

const char *child_text(const struct child_stream *stream)
{
    return stream->data ? stream->data + stream->taken : "";
}

void child_tell(const struct child *child, const char *line)
{
    if (child->pid && child->input >= 0)
        dprintf(child->input, "%s\n", line);
}

void child_close_input(struct child *child)
{
    if (child->pid)
        close_if_open(&child->input);
    child->input = -1;
}

bool child_has_ended(const struct child *child)
{
    return child->pid && child->output.fd < 0 && child->errors.fd < 0;
}

int child_reap(struct child *child)
{
    int status = 0;
    child_close_input(child);
    waitpid(child->pid, &status, 0);
    child->pid = 0;
    return shell_status(status);
}

void child_forget(struct child *child)
{
    free(child->output.data);
    free(child->errors.data);
    *child = (struct child){0};
}
