/* Starts the gateway, and hands it connections. */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sys.h"
#include "gateway/link/state.h"
#include "policy/requests.h"
#include "util/format.h"
#include "util/output.h"
#include "util/own_files.h"

enum { FINISH_MS = 300, START_MS = 60 * 1000 };

static int spawn(const struct gateway *gateway, int control, char *const *environment)
{
    const char *trust = gateway->supervisor->launch->policy.trust_directory;
    const char *argv[MOST_SECRETS + 3] = {gateway->program, trust ? trust : ""};
    memcpy(argv + 2, gateway->secrets, sizeof gateway->secrets);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO);
    int error = posix_spawn(NULL, argv[0], &actions, NULL, (char **)argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The secrets, and whatever names a file of certificates. */
static char **own_environment(const struct gateway *gateway, struct arena *arena)
{
    static const char *const trust[] = {TRUST_VARIABLES, "LD_LIBRARY_PATH"};
    char **entries = arena_take(arena, (MOST_SECRETS + COUNT(trust) + 3) * sizeof *entries);
    char **next = entries;
    /* With a thread for each connection, malloc's caches would be most of the memory. */
    *next++ = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=2";
    *next++ =
        (char *)arena_format(arena, PROXY_CREDENTIALS_VARIABLE "=%s", gateway->proxy.credentials);
    for (size_t i = 0; i < COUNT(trust) + gateway->secret_count; i++) {
        char *name =
            arena_copy(arena, i < COUNT(trust) ? trust[i] : gateway->secrets[i - COUNT(trust)]);
        *strchrnul(name, '=') = '\0';
        if (getenv(name))
            *next++ = (char *)arena_format(arena, "%s=%s", name, getenv(name));
    }
    return entries;
}

/* Returns the control socket once the gateway has confined itself, or -1 after saying why. */
static int start(const struct gateway *gateway)
{
    struct arena arena = {0};
    int ends[2] = {-1, -1};
    char ready;
    int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0
                    ? errno
                    : spawn(gateway, ends[1], own_environment(gateway, &arena));
    arena_free(&arena);
    close_if_open(&ends[1]);
    if (!error && TEMP_FAILURE_RETRY(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, START_MS)) > 0 &&
        read(ends[0], &ready, 1) == 1)
        return ends[0];
    say("cannot start %s: %s", gateway->program, error ? strerror(error) : "it gave up");
    close_if_open(&ends[0]);
    return -1;
}

bool gateway_is_up(struct gateway *gateway)
{
    pthread_mutex_lock(&gateway->lock);
    if (!gateway->control)
        gateway->control = start(gateway);
    struct pollfd control = {gateway->control, POLLIN, 0};
    pthread_mutex_unlock(&gateway->lock);
    poll(&control, 1, 0);
    return control.fd > 0 && !control.revents;
}

bool gateway_send_job(struct gateway *gateway, const struct gateway_job *job,
                      const int descriptors[JOB_DESCRIPTORS])
{
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int[JOB_DESCRIPTORS]))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)job, sizeof *job},
                             .msg_iovlen = 1,
                             .msg_control = space,
                             .msg_controllen = sizeof space};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof(int[JOB_DESCRIPTORS])), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), descriptors, sizeof(int[JOB_DESCRIPTORS]));
    return sendmsg(gateway->control, &message, MSG_NOSIGNAL) > 0;
}

static bool find_proxy(struct gateway *gateway, const char *url)
{
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    char port[8];
    proxy_address_parse(&gateway->proxy, url);
    snprintf(port, sizeof port, "%u", gateway->proxy.port);
    int error = getaddrinfo(gateway->proxy.host, port, &hints, &found);
    if (error) {
        say("cannot find the proxy %s: %s", gateway->proxy.host, gai_strerror(error));
        return false;
    }
    /* A proxy on localhost often listens on IPv4 alone. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    memcpy(&gateway->proxy_address.storage, chosen->ai_addr, chosen->ai_addrlen);
    gateway->proxy_address.length = chosen->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

struct gateway *gateway_new(const struct supervisor *supervisor, struct startup *startup)
{
    const struct policy *policy = &startup->launch.policy;
    struct gateway *gateway = arena_take(startup->arena, sizeof *gateway);
    gateway->supervisor = supervisor;
    gateway->program = own_library_file(startup->arena, "agentguard/" GATEWAY_COMPANION);
    pthread_mutex_init(&gateway->lock, NULL);
    if (!policy->proxy && !policy->trust_directory)
        return gateway;
    if ((policy->proxy && !find_proxy(gateway, policy->proxy)) ||
        !prepare_environment(gateway, startup))
        return NULL;
    if (policy->trust_directory &&
        !(make_state_directory(startup->arena) && gateway_is_up(gateway)))
        return NULL;
    return gateway;
}

void gateway_finish(struct gateway *gateway)
{
    for (int waited = 0; gateway->conversations > 0 && waited < FINISH_MS; waited++)
        usleep(1000);
}
