#include "supervise/control.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "journal/write/journal.h"
#include "supervise/reload.h"
#include "util/thread.h"

struct control {
    struct supervisor *supervisor;
    struct reloader *reloader;
    int listener;
};

struct hold {
    struct journal *journal;
    int connection;
    bool is_for_undo;
};

static void reply(int connection, const char *words)
{
    send(connection, words, strlen(words), MSG_NOSIGNAL);
}

static void *hold_changes(void *context)
{
    struct hold *hold = context;
    journal_hold(hold->journal);
    reply(hold->connection, "held");
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = hold->connection, .events = POLLIN}, 1, -1));
    journal_release(hold->journal, hold->is_for_undo);
    sys_close(hold->connection);
    free(hold);
    return NULL;
}

static void start_hold(struct journal *journal, int connection, bool is_for_undo)
{
    struct hold *hold = malloc(sizeof *hold);
    if (!hold)
        return;
    *hold = (struct hold){journal, fcntl(connection, F_DUPFD_CLOEXEC, 0), is_for_undo};
    if (hold->connection >= 0 && start_thread(hold_changes, hold))
        return;
    close_if_open(&hold->connection);
    free(hold);
}

static void answer(const struct control *control, int connection, const char *message)
{
    struct journal *journal = control->supervisor->journal;
    char number[16];
    if (message[0] == '/') {
        reply(connection, reload_policy(control->reloader, message));
    } else if (strcmp(message, LIVE_RUN_WORKSPACE) == 0 && in_mode(control->supervisor, IN_RUN)) {
        reply(connection, control->supervisor->launch->policy.workspace);
    } else if (starts_with(message, LIVE_RUN_CHECKPOINT)) {
        snprintf(number, sizeof number, "%d",
                 journal ? journal_checkpoint(journal, message + strlen(LIVE_RUN_CHECKPOINT), 0)
                         : -ENOTSUP);
        reply(connection, number);
    } else if (starts_with(message, LIVE_RUN_HOLD) && journal) {
        start_hold(journal, connection, strcmp(message, LIVE_RUN_HOLD_TO_UNDO) == 0);
    }
}

static void *serve(void *context)
{
    const struct control *control = context;
    for (int connection; (connection = live_run_accept(control->listener)) >= 0;
         sys_close(connection)) {
        char message[LIVE_MESSAGE_SIZE + 1] = "";
        if (recv(connection, message, LIVE_MESSAGE_SIZE, 0) > 0)
            answer(control, connection, message);
    }
    sys_close(control->listener);
    return NULL;
}

void control_start(struct supervisor *supervisor, const struct startup *startup)
{
    struct control *control = arena_take(startup->arena, sizeof *control);
    *control = (struct control){supervisor, reloader_new(supervisor, startup->arena),
                                live_run_listen(startup->launch.id, startup->arena)};
    if (control->listener >= 0 && !start_thread(serve, control))
        sys_close(control->listener);
}
