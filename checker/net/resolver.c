#include "net/resolver.h"

#include <bsd/string.h>
#include <errno.h>
#include <pthread.h>
#include <resolv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sys.h"
#include "net/lookup.h"
#include "net/socket.h"
#include "notify/cause.h"
#include "util/thread.h"

enum { MOST_CLIENTS = 512, MOST_LOOKUPS = 64 };

/* A target's socket that has been pointed at the supervisor. */
struct client {
    ino_t inode;
    uint16_t port, resolver_port;
    struct socket_address server;
    struct asker asker;
};

struct resolver {
    const struct supervisor *supervisor;
    pthread_mutex_t lock;
    int socket;
    _Atomic uint16_t port; /* 0 until the first lookup */
    struct client clients[MOST_CLIENTS];
    atomic_size_t client_count;
    atomic_int lookups;
};

struct resolver *resolver_new(const struct supervisor *supervisor, struct arena *arena)
{
    struct resolver *resolver = arena_take(arena, sizeof *resolver);
    resolver->supervisor = supervisor;
    pthread_mutex_init(&resolver->lock, NULL);
    return resolver;
}

static struct endpoint endpoint_of(const void *address, size_t length)
{
    struct endpoint endpoint = {0};
    if (endpoint_read(&endpoint, address, length, USE_CONNECT) < 0)
        endpoint.kind = ENDPOINT_NONE;
    return endpoint;
}

static bool same_ip(const struct endpoint *a, const struct endpoint *b)
{
    return a->kind == ENDPOINT_IP && b->kind == ENDPOINT_IP &&
           memcmp(&a->ip, &b->ip, sizeof a->ip) == 0;
}

bool resolver_serves(const struct socket_address *address)
{
    struct endpoint wanted = endpoint_of(&address->storage, address->length);
    struct __res_state state = {0};
    bool serves = false;
    if (wanted.kind != ENDPOINT_IP || wanted.port != NS_DEFAULTPORT || res_ninit(&state) < 0)
        return false;
    for (int i = 0; i < state.nscount; i++) {
        const struct sockaddr_in6 *v6 =
            state.nsaddr_list[i].sin_family ? NULL : state._u._ext.nsaddrs[i];
        struct endpoint server = v6 ? endpoint_of(v6, sizeof *v6)
                                    : endpoint_of(&state.nsaddr_list[i], sizeof *state.nsaddr_list);
        serves |= same_ip(&server, &wanted);
    }
    res_nclose(&state);
    return serves;
}

/* The newest client with this inode, or else with this port. */
static bool find_client(struct resolver *resolver, ino_t inode, uint16_t port, struct client *found)
{
    bool matches = false;
    pthread_mutex_lock(&resolver->lock);
    size_t count = resolver->client_count;
    for (size_t age = 1; !matches && age <= count && age <= MOST_CLIENTS; age++) {
        const struct client *client = &resolver->clients[(count - age) % MOST_CLIENTS];
        if ((matches = inode ? client->inode == inode : client->port == port))
            *found = *client;
    }
    pthread_mutex_unlock(&resolver->lock);
    return matches;
}

struct exchange {
    struct resolver *resolver;
    struct sockaddr_in from;
    struct client client;
    struct lookup lookup;
};

static void *answer_exchange(void *memory)
{
    struct exchange *exchange = memory;
    struct resolver *resolver = exchange->resolver;
    size_t length = lookup_answer(&exchange->lookup, resolver->supervisor, &exchange->client.asker);
    if (length > 0)
        sendto(resolver->socket, exchange->lookup.answer, length, 0,
               (struct sockaddr *)&exchange->from, sizeof exchange->from);
    free(exchange);
    resolver->lookups--;
    return NULL;
}

/* A query that finds no room is dropped, and its sender tries again as it would on any network. */
static void *serve(void *context)
{
    struct resolver *resolver = context;
    for (struct exchange *exchange; (exchange = malloc(sizeof *exchange));) {
        socklen_t size = sizeof exchange->from;
        exchange->resolver = resolver;
        exchange->from.sin_port = 0;
        ssize_t length =
            recvfrom(resolver->socket, exchange->lookup.query, sizeof exchange->lookup.query, 0,
                     (struct sockaddr *)&exchange->from, &size);
        exchange->lookup.query_length = (size_t)length;
        bool wanted = length > 0 &&
                      find_client(resolver, 0, ntohs(exchange->from.sin_port), &exchange->client);
        if (++resolver->lookups > MOST_LOOKUPS || !wanted ||
            !start_thread(answer_exchange, exchange)) {
            resolver->lookups--;
            free(exchange);
        }
    }
    return NULL;
}

static uint16_t local_port(int socket)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    getsockname(socket, (struct sockaddr *)&address, &length);
    return endpoint_of(&address, length).port;
}

static int start_serving(struct resolver *resolver)
{
    struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    resolver->socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (bind(resolver->socket, (struct sockaddr *)&loopback, sizeof loopback) < 0 ||
        !start_thread(serve, resolver)) {
        close(resolver->socket);
        return -ENETUNREACH;
    }
    resolver->port = local_port(resolver->socket);
    return 0;
}

static void point_at_resolver(const struct resolver *resolver, struct socket_address *address)
{
    struct sockaddr_in v4 = {AF_INET, htons(resolver->port), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = v4.sin_port};
    struct ip mapped = ip_from_bytes(AF_INET, &v4.sin_addr);
    bool is_v6 = address->storage.ss_family == AF_INET6;
    memcpy(&v6.sin6_addr, &mapped, sizeof mapped);
    address->length = is_v6 ? sizeof v6 : sizeof v4;
    memcpy(&address->storage, is_v6 ? (void *)&v6 : (void *)&v4, address->length);
}

/* The port is how a query is traced to its process, so the socket gets one now. */
static uint16_t ensure_port(int socket, sa_family_t family)
{
    struct sockaddr_in6 anywhere = {.sin6_family = family};
    if (!local_port(socket) && bind(socket, (struct sockaddr *)&anywhere, sizeof anywhere) < 0)
        return 0;
    return local_port(socket);
}

int resolver_divert(struct notification *notification, int socket, struct socket_address *address)
{
    struct resolver *resolver = notification->supervisor->resolver;
    struct stat status;
    sys_stat(socket, "", &status, AT_EMPTY_PATH);
    struct client client = {.inode = status.st_ino,
                            .port = ensure_port(socket, address->storage.ss_family),
                            .server = *address,
                            .asker = {notification_process(notification),
                                      cause_of(notification, &(struct finding){.resolved = ""}),
                                      ""}};
    strlcpy(client.asker.program, notification_program(notification), sizeof client.asker.program);
    pthread_mutex_lock(&resolver->lock);
    int error = resolver->port ? 0 : start_serving(resolver);
    client.resolver_port = resolver->port;
    resolver->clients[resolver->client_count++ % MOST_CLIENTS] = client;
    pthread_mutex_unlock(&resolver->lock);
    point_at_resolver(resolver, address);
    return error;
}

/* Resolvers discard an answer that does not come from the server they asked. */
static void disguise_source(void *context, struct socket_address *source)
{
    const struct client *client = context;
    struct endpoint from = endpoint_of(&source->storage, source->length);
    if (from.kind == ENDPOINT_IP && from.port == client->resolver_port && ip_is_loopback(&from.ip))
        *source = client->server;
}

long resolver_receive(struct notification *notification)
{
    struct resolver *resolver = notification->supervisor->resolver;
    int fd = (int)notification->arguments[0];
    struct client client;
    struct stat status;
    if (resolver->client_count == 0 ||
        sys_stat(AT_FDCWD, target_descriptor_path(notification, fd).text, &status, 0) < 0 ||
        !S_ISSOCK(status.st_mode) || !find_client(resolver, status.st_ino, 0, &client))
        return reply_continue(notification, CONTINUE_RECEIVING);
    int socket = target_take_descriptor(notification, fd);
    if (socket < 0)
        return reply_continue(notification, CONTINUE_RECEIVING);
    long result = receive_for_target(notification, socket, disguise_source, &client);
    sys_close(socket);
    return result;
}

bool is_name_service(const struct judgement *judgement)
{
    static const char *const paths[] = {"/run/nscd", "/run/systemd/userdb",
                                        "/var/lib/sss/pipes/nss",
                                        "/run/systemd/resolve/io.systemd.Resolve"};
    for (size_t i = 0; judgement->endpoint.kind == ENDPOINT_SOCKET_PATH && i < COUNT(paths); i++)
        if (path_within(judgement->paths[0].path, paths[i]))
            return true;
    return false;
}
