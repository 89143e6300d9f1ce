#include "advice/live_runs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"
#include "util/process.h"

enum { MOST_RUNS = 256, PATIENCE_SECONDS = 3 };

/* The name, as /proc/net/unix shows it, starts with "@" for the NUL. */
static struct sockaddr_un name_of(const char *run, struct arena *arena)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *state = state_directory(arena);
    snprintf(address.sun_path, sizeof address.sun_path, "@agentguard/%u/%" PRIx64 "/%s", geteuid(),
             hash_bytes(HASH_SEED, state, strlen(state)), run);
    return address;
}

static void limit_waits(int socket)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

/* `call` is bind or connect. */
static int open_named(const char *run, long call, struct arena *arena)
{
    struct sockaddr_un address = name_of(run, arena);
    size_t length = offsetof(struct sockaddr_un, sun_path) + strlen(address.sun_path);
    address.sun_path[0] = '\0';
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    if (call == SYS_connect)
        limit_waits(fd);
    long error = sys_call(call, fd, &address, length);
    if (!error && call == SYS_bind)
        error = sys_call(SYS_listen, fd, SOMAXCONN);
    if (error)
        sys_close(fd);
    return error ? (int)error : fd;
}

int live_run_listen(const char *run, struct arena *arena)
{
    return open_named(run, SYS_bind, arena);
}

static bool is_own_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

int live_run_accept(int listener)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         sys_close(connection)) {
        limit_waits(connection);
        if (is_own_user(connection))
            return connection;
    }
    return -errno;
}

const char **live_run_ids(struct arena *arena)
{
    const char **ids = arena_take(arena, (MOST_RUNS + 1) * sizeof *ids);
    struct sockaddr_un prefix = name_of("", arena);
    char line[512], flags[16], name[sizeof line];
    FILE *sockets = fopen("/proc/net/unix", "re");
    for (size_t count = 0; sockets && count < MOST_RUNS && fgets(line, sizeof line, sockets);) {
        bool listens = sscanf(line, "%*s %*s %*s %15s %*s %*s %*s %511s", flags, name) == 2 &&
                       strcmp(flags, "00010000") == 0;
        if (listens && starts_with(name, prefix.sun_path))
            ids[count++] = arena_copy(arena, name + strlen(prefix.sun_path));
    }
    if (sockets)
        fclose(sockets);
    return ids;
}

static bool peer_is_stopped(int connection)
{
    char status[STATUS_TEXT_SIZE];
    struct ucred peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           process_read_status(peer.pid, status) && *status_field(status, "State") == 'T';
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

/* Returns the connection, or a negative errno. */
static int send_to_run(const char *run, const char *message, struct arena *arena)
{
    int connection = open_named(run, SYS_connect, arena);
    if (connection < 0 ||
        (is_own_user(connection) && send(connection, message, strlen(message), MSG_NOSIGNAL) >= 0))
        return connection;
    sys_close(connection);
    return -ECONNRESET;
}

int live_run_ask(const char *run, const char *message, char answer[LIVE_MESSAGE_SIZE + 1],
                 struct arena *arena)
{
    int connection = send_to_run(run, message, arena);
    int error = connection < 0 ? 0 : await_answer(connection, answer);
    if (error)
        sys_close(connection);
    return error ? error : connection;
}

const char *live_run_tell(const char *run, const char *real_file, struct arena *arena)
{
    char *answer = arena_take(arena, LIVE_MESSAGE_SIZE + 1);
    SCOPED int connection = send_to_run(run, real_file, arena);
    if (connection < 0)
        return NULL;
    if (recv(connection, answer, LIVE_MESSAGE_SIZE, 0) < 0 && errno == EAGAIN)
        return "it does not answer, and may be stopped; it will read the policy when it goes on";
    return answer[0] ? answer : NULL;
}
