#include "advice/live_runs.h"

#include <errno.h>
#include <string.h>

#include "base/sys.h"
#include "load/locations.h"
#include "util/format.h"
#include "util/stopped.h"

enum { PATIENCE_SECONDS = 3 };

/* Passes on a negative errno. */
static int with_limited_waits(int connection)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return connection;
}

struct rendezvous live_run_listen(const char *run)
{
    return rendezvous_listen(LIVE_RUNS_PLACE, run, SOCK_SEQPACKET);
}

int live_run_accept(int listener)
{
    return with_limited_waits(rendezvous_accept(listener));
}

const char **live_run_ids(struct arena *arena)
{
    return rendezvous_names(LIVE_RUNS_PLACE, arena);
}

const char *live_run_policy_path(const char *run, struct arena *arena)
{
    return arena_format(arena, "%s/%s.ini", state_directory(arena), run);
}

static bool peer_is_stopped(int connection)
{
    return process_is_stopped(rendezvous_peer(connection));
}

/* A hold is answered only when the changes under way are done, which can take a while. */
static int await_answer(int connection, char answer[LIVE_MESSAGE_SIZE + 1])
{
    while (!peer_is_stopped(connection)) {
        ssize_t length = recv(connection, answer, LIVE_MESSAGE_SIZE, 0);
        if (length > 0)
            answer[length] = '\0';
        if (length >= 0 || (errno != EAGAIN && errno != EINTR))
            return length > 0 ? 0 : -ECONNRESET;
    }
    return -EAGAIN;
}

int live_run_send(const char *run, const char *message)
{
    int connection = with_limited_waits(rendezvous_connect(LIVE_RUNS_PLACE, run, SOCK_SEQPACKET));
    if (connection < 0 || send(connection, message, strlen(message), MSG_NOSIGNAL) >= 0)
        return connection;
    sys_close(connection);
    return -ECONNRESET;
}

int live_run_ask(const char *run, const char *message, char answer[LIVE_MESSAGE_SIZE + 1])
{
    int connection = live_run_send(run, message);
    int error = connection < 0 ? 0 : await_answer(connection, answer);
    if (error)
        sys_close(connection);
    return error ? error : connection;
}

const char *live_run_tell(const char *run, const char *real_file, struct arena *arena)
{
    char *answer = arena_take(arena, LIVE_MESSAGE_SIZE + 1);
    SCOPED int connection = live_run_send(run, real_file);
    if (connection < 0)
        return NULL;
    if (recv(connection, answer, LIVE_MESSAGE_SIZE, 0) < 0 && errno == EAGAIN)
        return "it does not answer, and may be stopped; it will read the policy when it goes on";
    return answer[0] ? answer : NULL;
}
