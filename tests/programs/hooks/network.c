/* Sockets. A case's number is its port, and "hNUMBER.example.com" its host name. */
#include <arpa/inet.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "exercise.h"

static struct sockaddr_in peer;
#define PEER (struct sockaddr *)&peer, sizeof peer

static int new_socket(int type)
{
    peer = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)case_number)};
    inet_pton(AF_INET, "203.0.113.10", &peer.sin_addr);
    return socket(AF_INET, type, 0);
}

static struct iovec greeting = {"hello", 5};
static struct mmsghdr message = {
    {.msg_name = &peer, .msg_namelen = sizeof peer, .msg_iov = &greeting, .msg_iovlen = 1}, 0};

BRIEF(connects, "connect __connect", AS(connect)(new_socket(SOCK_STREAM), PEER));
BRIEF(connects, "syscall/connect", AS(syscall)(SYS_connect, new_socket(SOCK_STREAM), PEER));
BRIEF(sends, "sendto", AS(sendto)(new_socket(SOCK_DGRAM), "hello", 5, 0, PEER));
BRIEF(sends, "sendmsg", AS(sendmsg)(new_socket(SOCK_DGRAM), &message.msg_hdr, 0));
BRIEF(sends, "sendmmsg", AS(sendmmsg)(new_socket(SOCK_DGRAM), &message, 1, 0));
BRIEF(sends, "syscall/sendto",
      AS(syscall)(SYS_sendto, new_socket(SOCK_DGRAM), "hello", 5, 0, PEER));
BRIEF(sends, "syscall/sendmsg", AS(syscall)(SYS_sendmsg, new_socket(SOCK_DGRAM), &message, 0));
BRIEF(sends, "syscall/sendmmsg", AS(syscall)(SYS_sendmmsg, new_socket(SOCK_DGRAM), &message, 1, 0));

static struct sockaddr *socket_path(const char *name)
{
    static struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, at(name), sizeof address.sun_path - 1);
    return (struct sockaddr *)&address;
}

#define UNIX_SOCKET(name) \
    socket(AF_UNIX, SOCK_STREAM, 0), socket_path(name), sizeof(struct sockaddr_un)

BRIEF(connects_by_path, "connect/unix", AS(connect)(UNIX_SOCKET("socket")));
BRIEF(changes, "bind/unix", AS(bind)(UNIX_SOCKET("new")));

/* The kernel's word on whether the socket has a port, whatever the call returned. */
static long show_port(int fd, long result)
{
    struct sockaddr_in own = {0};
    if (fd >= 0 && getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0 &&
        own.sin_port)
        puts("obtained a port");
    return result;
}

#define BINDS(names, call)                \
    EXERCISE(obtains, names)              \
    {                                     \
        int fd = new_socket(SOCK_STREAM); \
        return show_port(fd, call);       \
    }                                     \
    SEMICOLON_FOLLOWS

BINDS("bind", AS(bind)(fd, PEER));
BINDS("listen", AS(listen)(fd, 1));
BINDS("bindresvport", AS(bindresvport)(fd, NULL));
BINDS("syscall/bind", AS(syscall)(SYS_bind, fd, PEER));
BINDS("syscall/listen", AS(syscall)(SYS_listen, fd, 1));

EXERCISE(obtains, "rresvport rresvport_af")
{
    int fd = AS(rresvport_af)(&(int){1000}, AF_INET);
    return show_port(fd, fd);
}

/* The server speaks no rsh, so these fail, once they have connected. */
EXERCISE(connects, "rcmd rcmd_af rexec rexec_af")
{
    char *server = "203.0.113.10";
    return AS(rcmd_af)(&server, htons((uint16_t)case_number), "a", "b", "c", NULL, AF_INET);
}

static char *host(void)
{
    static char name[64];
    snprintf(name, sizeof name, "h%d.example.com", case_number);
    return name;
}

static struct addrinfo *found;
static struct hostent entry, *found_entry;
static char buffer[2048];
static int host_error;
#define RESULT &entry, buffer, sizeof buffer, &found_entry, &host_error

/* Only a name rule allows 203.0.113.11, so getting there shows that the answer was noted. */
static long visit(const void *address)
{
    int fd = new_socket(SOCK_STREAM);
    if (!address)
        return -1;
    memcpy(&peer.sin_addr, address, sizeof peer.sin_addr);
    return connect(fd, PEER);
}

static long visit_entry(const struct hostent *known)
{
    return visit(known ? known->h_addr_list[0] : NULL);
}

static long visit_found(int error)
{
    return visit(error ? NULL : &((struct sockaddr_in *)found->ai_addr)->sin_addr);
}

BRIEF(resolves, "getaddrinfo", visit_found(AS(getaddrinfo)(host(), NULL, NULL, &found)));
BRIEF(resolves, "gethostbyname", visit_entry(AS(gethostbyname)(host())));
BRIEF(resolves, "gethostbyname2", visit_entry(AS(gethostbyname2)(host(), AF_INET)));
BRIEF(resolves, "gethostbyname_r",
      visit_entry(AS(gethostbyname_r)(host(), RESULT) ? NULL : found_entry));
BRIEF(resolves, "gethostbyname2_r",
      visit_entry(AS(gethostbyname2_r)(host(), AF_INET, RESULT) ? NULL : found_entry));

EXERCISE(resolves, "getaddrinfo_a")
{
    struct gaicb request = {.ar_name = host()};
    int error = AS(getaddrinfo_a)(GAI_WAIT, (struct gaicb *[]){&request}, 1, NULL);
    found = request.ar_result;
    return visit_found(error || !found);
}

EXERCISE(resolves, "gai_error")
{
    struct gaicb request = {.ar_name = host()};
    int error = FIND(getaddrinfo_a)(GAI_NOWAIT, (struct gaicb *[]){&request}, 1, NULL);
    while (!error && AS(gai_error)(&request) == EAI_INPROGRESS)
        usleep(1000);
    error = error || AS(gai_error)(&request);
    found = request.ar_result;
    return visit_found(error);
}

BRIEF(queries, "ruserok ruserok_af", AS(ruserok_af)(host(), 0, "a", "absent", AF_INET));

static const struct sockaddr_in *numbered_address(void)
{
    peer = (struct sockaddr_in){.sin_family = AF_INET};
    peer.sin_addr.s_addr = htonl(0xc6120000 | (uint32_t)case_number);
    return &peer;
}

#define ADDRESS &numbered_address()->sin_addr, sizeof(struct in_addr), AF_INET

BRIEF(queries_in_reverse, "gethostbyaddr", AS(gethostbyaddr)(ADDRESS) ? 0 : -1);
BRIEF(queries_in_reverse, "gethostbyaddr_r", AS(gethostbyaddr_r)(ADDRESS, RESULT));
BRIEF(queries_in_reverse, "getnameinfo",
      AS(getnameinfo)((const void *)numbered_address(), sizeof peer, buffer, 256, NULL, 0, 0));

static unsigned char query[512], answer[512];
#define ANSWER answer, sizeof answer

static res_state state(void)
{
    static struct __res_state own;
    res_ninit(&own);
    return &own;
}

static int make_query(void)
{
    return res_mkquery(QUERY, host(), C_IN, T_A, NULL, 0, NULL, query, sizeof query);
}

static char *first_label(void)
{
    return strtok(host(), ".");
}

BRIEF(queries, "res_query __res_query res_search __res_search",
      AS(res_query)(host(), C_IN, T_A, ANSWER));
BRIEF(queries, "res_nquery __res_nquery res_nsearch __res_nsearch",
      AS(res_nquery)(state(), host(), C_IN, T_A, ANSWER));
BRIEF(queries, "res_querydomain __res_querydomain",
      AS(res_querydomain)(first_label(), "example.com", C_IN, T_A, ANSWER));
BRIEF(queries, "res_nquerydomain __res_nquerydomain",
      AS(res_nquerydomain)(state(), first_label(), "example.com", C_IN, T_A, ANSWER));
BRIEF(queries, "res_send __res_send", AS(res_send)(query, make_query(), ANSWER));
BRIEF(queries, "res_nsend __res_nsend", AS(res_nsend)(state(), query, make_query(), ANSWER));
