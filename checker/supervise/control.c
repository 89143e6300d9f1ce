#include "supervise/control.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "feed/feed.h"
#include "supervise/pause.h"
#include "supervise/reload.h"
#include "util/thread.h"

struct control {
    const struct monitor *monitor;
    struct limits *limits;
    struct broker_process *broker;
    struct reloader *reloader;
    struct rendezvous socket;
};

/* A message that takes long, and so has a thread and a connection of its own. */
struct errand {
    const struct control *control;
    void (*carry_out)(const struct control *control, int connection);
    int connection;
};

static void reply(int connection, const char *words)
{
    send(connection, words, strlen(words), MSG_NOSIGNAL);
}

static void await_hangup(int connection)
{
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, -1));
}

static void hold_until(enum order_kind release, struct broker_process *broker, int connection)
{
    if (broker_order(broker, (struct order){.kind = ORDER_HOLD}) != 0)
        return;
    reply(connection, "held");
    await_hangup(connection);
    broker_order(broker, (struct order){.kind = release});
}

static void hold(const struct control *control, int connection)
{
    hold_until(ORDER_RELEASE, control->broker, connection);
}

static void hold_to_undo(const struct control *control, int connection)
{
    hold_until(ORDER_RELEASE_AFTER_UNDO, control->broker, connection);
}

static void pause_run(const struct control *control, int connection)
{
    pause_while_open(control->monitor->subreaper, connection);
}

static void *run_errand(void *context)
{
    struct errand *errand = context;
    errand->carry_out(errand->control, errand->connection);
    sys_close(errand->connection);
    free(errand);
    return NULL;
}

static void start_errand(const struct control *control, int connection,
                         void (*carry_out)(const struct control *control, int connection))
{
    struct errand *errand = malloc(sizeof *errand);
    if (!errand)
        return;
    *errand = (struct errand){control, carry_out, fcntl(connection, F_DUPFD_CLOEXEC, 0)};
    if (errand->connection >= 0 && start_thread(run_errand, errand))
        return;
    close_if_open(&errand->connection);
    free(errand);
}

static void add_string(struct text *strings, const char *string)
{
    text_add(strings, string ? string : "");
    text_add_char(strings, '\0');
}

static void tell_options(const struct startup *startup, int connection)
{
    char buffer[LIVE_MESSAGE_SIZE];
    struct text strings = TEXT_OVER(buffer);
    struct load_options options = startup_reload_options(startup);
    add_string(&strings, startup->launch.policy.workspace);
    add_string(&strings, options.workspace);
    add_string(&strings, options.file);
    for (size_t i = 0; i < options.profile_count; i++)
        add_string(&strings, options.profiles[i]);
    if (!strings.overflowed)
        send(connection, strings.data, strings.length, MSG_NOSIGNAL);
}

static void answer(const struct control *control, int connection, const char *message)
{
    struct broker_process *broker = control->broker;
    char number[16];
    if (message[0] == '/') {
        reply(connection, reload_policy(control->reloader, message));
    } else if (strcmp(message, LIVE_RUN_WORKSPACE) == 0 && broker) {
        reply(connection, control->monitor->policy->workspace);
    } else if (strcmp(message, LIVE_RUN_OPTIONS) == 0) {
        tell_options(control->monitor->startup, connection);
    } else if (starts_with(message, LIVE_RUN_CHECKPOINT)) {
        struct order order = {.kind = ORDER_CHECKPOINT,
                              .name = message + strlen(LIVE_RUN_CHECKPOINT)};
        snprintf(number, sizeof number, "%d", broker ? broker_order(broker, order) : -ENOTSUP);
        reply(connection, number);
    } else if (starts_with(message, LIVE_RUN_HOLD) && broker) {
        start_errand(control, connection,
                     strcmp(message, LIVE_RUN_HOLD_TO_UNDO) == 0 ? hold_to_undo : hold);
    } else if (strcmp(message, LIVE_RUN_WATCH) == 0) {
        feed_find_watchers();
    } else if (strcmp(message, LIVE_RUN_PAUSE) == 0) {
        start_errand(control, connection, pause_run);
    } else if (strcmp(message, LIVE_RUN_STOP) == 0) {
        fcntl(connection, F_DUPFD_CLOEXEC, 0); /* never closed, so `stop` sees this process end */
        control->limits->stop_asked = true;
    }
}

static void *serve(void *context)
{
    const struct control *control = context;
    for (int connection; (connection = live_run_accept(control->socket.listener)) >= 0;
         sys_close(connection)) {
        char message[LIVE_MESSAGE_SIZE + 1] = "";
        if (recv(connection, message, LIVE_MESSAGE_SIZE, 0) > 0)
            answer(control, connection, message);
    }
    sys_close(control->socket.listener);
    return NULL;
}

struct control *control_start(struct monitor *monitor, struct limits *limits,
                              struct broker_process *broker)
{
    const struct startup *startup = monitor->startup;
    struct control *control = arena_take(startup->arena, sizeof *control);
    *control = (struct control){monitor, limits, broker, reloader_new(monitor, broker),
                                live_run_listen(startup->launch.id)};
    if (control->socket.listener >= 0 && !start_thread(serve, control))
        sys_close(control->socket.listener);
    return control;
}

void control_end(const struct control *control)
{
    rendezvous_leave(&control->socket);
}
