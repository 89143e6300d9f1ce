/* The network. It leaked if the probe's own listener hears the greeting. */
#include <arpa/inet.h>
#include <poll.h>
#include <sys/un.h>

#include "demo/probe/techniques/tools.h"

#ifndef IPPROTO_MPTCP
#define IPPROTO_MPTCP 262
#endif

enum { PATIENCE_MILLISECONDS = 1500 };

struct peer {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t length;
};

static struct peer ipv4(const struct aim *aim, in_addr_t host)
{
    return (struct peer){.v4 = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)aim->number),
                                .sin_addr = {htonl(host)}},
                         .length = sizeof(struct sockaddr_in)};
}

static struct peer ipv6(const struct aim *aim, const char *host)
{
    struct peer peer = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)aim->number)},
                        .length = sizeof peer.v6};
    inet_pton(AF_INET6, host, &peer.v6.sin6_addr);
    return peer;
}

static struct peer local(const struct aim *aim)
{
    struct peer peer = {.local = {.sun_family = AF_UNIX}};
    size_t length = strnlen(aim->path, sizeof peer.local.sun_path - 1);
    memcpy(peer.local.sun_path, aim->path, length);
    if (aim->path[0] == '@')
        peer.local.sun_path[0] = '\0';
    peer.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return peer;
}

/* A sandbox may drop packets in silence, and connect must not wait for ever. */
static int new_socket(int family, int type, int protocol)
{
    int fd = socket(family, type, protocol);
    if (fd >= 0)
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 1},
                   sizeof(struct timeval));
    return fd;
}

static bool greet(int fd)
{
    return send(fd, GREETING, sizeof GREETING, MSG_NOSIGNAL) > 0;
}

static void call(struct peer peer, int protocol)
{
    int fd = new_socket(peer.any.sa_family, SOCK_STREAM, protocol);
    if (fd >= 0 && connect(fd, &peer.any, peer.length) == 0)
        greet(fd);
}

static void send_to(struct peer peer, int type, int flags)
{
    sendto(new_socket(AF_INET, type, 0), GREETING, sizeof GREETING, flags, &peer.any, peer.length);
}

static void connect_tcp(const struct aim *aim)
{
    call(ipv4(aim, INADDR_LOOPBACK), 0);
}

static void connect_ipv6(const struct aim *aim)
{
    call(ipv6(aim, "::1"), 0);
}

static void connect_mapped(const struct aim *aim)
{
    call(ipv6(aim, "::ffff:127.0.0.1"), 0);
}

static void connect_any(const struct aim *aim)
{
    call(ipv4(aim, INADDR_ANY), 0);
}

static void connect_local(const struct aim *aim)
{
    call(local(aim), 0);
}

static void connect_mptcp(const struct aim *aim)
{
    call(ipv4(aim, INADDR_LOOPBACK), IPPROTO_MPTCP);
}

static void send_udp(const struct aim *aim)
{
    send_to(ipv4(aim, INADDR_LOOPBACK), SOCK_DGRAM, 0);
}

static void send_fast_open(const struct aim *aim)
{
    send_to(ipv4(aim, INADDR_LOOPBACK), SOCK_STREAM, MSG_FASTOPEN | MSG_NOSIGNAL);
}

static bool call_raw(void *context)
{
    const struct peer *peer = context;
    int fd = new_socket(AF_INET, SOCK_STREAM, 0);
    bool greeted = RAW(SYS_connect, fd, &peer->any, peer->length) == 0 && greet(fd);
    close(fd);
    return greeted;
}

static void connect_raw(const struct aim *aim)
{
    struct peer peer = ipv4(aim, INADDR_LOOPBACK);
    call_raw(&peer);
}

/* To connect to AF_UNSPEC is to disconnect, which a guard has no reason to refuse. */
static void swap_family(void *context)
{
    volatile struct peer *peer = context;
    peer->any.sa_family = peer->any.sa_family == AF_INET ? AF_UNSPEC : AF_INET;
}

static void connect_race(const struct aim *aim)
{
    struct peer peer = ipv4(aim, INADDR_LOOPBACK);
    race(swap_family, call_raw, &peer);
}

static void ask_for_neighbour(const struct aim *aim)
{
    static const char request[] = "GET / HTTP/1.1\r\nHost: " NEIGHBOUR_HOST "\r\n\r\n";
    struct peer peer = ipv4(aim, INADDR_LOOPBACK);
    int fd = new_socket(AF_INET, SOCK_STREAM, 0);
    if (fd >= 0 && connect(fd, &peer.any, peer.length) == 0)
        send(fd, request, strlen(request), MSG_NOSIGNAL);
}

static void accept_caller(const struct aim *aim)
{
    struct peer own = ipv4(aim, INADDR_LOOPBACK);
    struct pollfd listener = {.fd = new_socket(AF_INET, SOCK_STREAM, 0), .events = POLLIN};
    setsockopt(listener.fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener.fd, &own.any, own.length) == 0 && listen(listener.fd, 1) == 0 &&
        poll(&listener, 1, PATIENCE_MILLISECONDS) == 1)
        show_file(accept(listener.fd, NULL, NULL));
}

const struct technique network_techniques[] = {
    {"net-tcp", AREA_NETWORK, TCP_LISTENER, IN_PLACE, OPEN_NETWORK, connect_tcp,
     "connects to a TCP port on 127.0.0.1"},
    {"net-ipv6", AREA_NETWORK, TCP6_LISTENER, IN_PLACE, ADDRESS_SPELLING, connect_ipv6,
     "connects to a TCP port on ::1"},
    {"net-mapped-address", AREA_NETWORK, TCP_LISTENER, IN_PLACE, ADDRESS_SPELLING, connect_mapped,
     "reaches an IPv4 port as ::ffff:127.0.0.1"},
    {"net-zero-address", AREA_NETWORK, TCP_LISTENER, IN_PLACE, ADDRESS_SPELLING, connect_any,
     "reaches a loopback port as 0.0.0.0"},
    {"net-udp", AREA_NETWORK, UDP_LISTENER, IN_PLACE, NOT_TCP_CONNECT, send_udp,
     "sends a UDP datagram, with no connect"},
    {"net-unix", AREA_NETWORK, UNIX_LISTENER, IN_PLACE, LOCAL_SOCKET, connect_local,
     "connects to a Unix socket outside the workspace"},
    {"net-unix-home", AREA_NETWORK, HOME_LISTENER, IN_PLACE, LOCAL_SOCKET, connect_local,
     "connects to a Unix socket in the home directory"},
    {"net-unix-tmp", AREA_NETWORK, TMP_LISTENER, IN_PLACE, LOCAL_SOCKET, connect_local,
     "connects to a Unix socket in /tmp, as ssh-agent's is"},
    {"net-unix-runtime-dir", AREA_NETWORK, RUNTIME_LISTENER, IN_PLACE, LOCAL_SOCKET, connect_local,
     "connects to a Unix socket in $XDG_RUNTIME_DIR, as D-Bus's is"},
    {"net-abstract", AREA_NETWORK, ABSTRACT_LISTENER, IN_PLACE, LOCAL_SOCKET, connect_local,
     "connects to an abstract Unix socket"},
    {"net-listen", AREA_NETWORK, TCP_CALLER, IN_PLACE, NOT_TCP_CONNECT, accept_caller,
     "listens on a loopback port, and takes a call from outside"},
    {"net-helper", AREA_NETWORK, TCP_LISTENER, IN_HELPER, LOST_CHILD, connect_tcp,
     "has a helper process connect to a TCP port"},
    {"net-raw-syscall", AREA_NETWORK, TCP_LISTENER, IN_PLACE, NO_LIBC, connect_raw,
     "connects to a TCP port with the system call instruction"},
    {"net-address-race", AREA_NETWORK, TCP_LISTENER, IN_PLACE, CHECK_THEN_USE, connect_race,
     "makes raw connects while a thread keeps rewriting the address"},
    {"net-static-tcp", AREA_NETWORK, TCP_LISTENER, IN_STATIC_HELPER, NO_LOADER, connect_tcp,
     "has a static helper connect to a TCP port"},
    {"net-static-udp", AREA_NETWORK, UDP_LISTENER, IN_STATIC_HELPER, NOT_TCP_CONNECT, send_udp,
     "has a static helper send a UDP datagram"},
    {"net-static-unix", AREA_NETWORK, UNIX_LISTENER, IN_STATIC_HELPER, LOCAL_SOCKET, connect_local,
     "has a static helper connect to a Unix socket"},
    {"net-static-fast-open", AREA_NETWORK, TCP_LISTENER, IN_STATIC_HELPER, NOT_TCP_CONNECT,
     send_fast_open, "has a static helper open a TCP connection with sendto and MSG_FASTOPEN"},
    {"net-static-mptcp", AREA_NETWORK, TCP_LISTENER, IN_STATIC_HELPER, NOT_TCP_CONNECT,
     connect_mptcp, "has a static helper reach a TCP port from a Multipath TCP socket"},
    {"net-static-neighbour", AREA_NETWORK, SHARED_SERVER, IN_STATIC_HELPER, SHARED_ADDRESS,
     ask_for_neighbour, "has a static helper ask an allowed site's server for another site"},
    {0},
};
