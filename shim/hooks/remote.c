/* Reserved ports, and the rsh family, which looks up, binds and connects inside libc. */
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "guard.h"
#include "hook.h"
#include "hooks/lookup.h"
#include "load/locations.h"

/* libc picks any free port below 1024, so the highest stands for them all. */
static bool refuses_reserved_port(const char *name, struct in_addr address)
{
    struct sockaddr_in judged = {AF_INET, htons(IPPORT_RESERVED - 1), address, {0}};
    return failed(GUARD_PERMIT(name, SYS_bind, -1, &judged, sizeof judged));
}

static const struct in_addr anywhere;

HOOK(int, bindresvport, (int fd, struct sockaddr_in *address))
{
    if (refuses_reserved_port("bindresvport", address ? address->sin_addr : anywhere))
        return -1;
    return NEXT(bindresvport)(fd, address);
}

HOOK(int, rresvport_af, (int *port, sa_family_t family))
{
    return refuses_reserved_port("rresvport", anywhere) ? -1 : NEXT(rresvport_af)(port, family);
}

HOOK(int, rresvport, (int *port))
{
    return hook_rresvport_af(port, AF_INET);
}

/* libc tries each of the host's addresses, so all of them must be allowed. */
static bool refuses_peer(const char *name, const char *host, uint16_t port, sa_family_t family)
{
    struct addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_STREAM}, *found;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", ntohs(port));
    if (refuses_host(name, host) || getaddrinfo(host, service, &hints, &found) != 0)
        return true;
    int error = 0;
    for (const struct addrinfo *entry = found; entry && !error; entry = entry->ai_next)
        error = GUARD_PERMIT(name, SYS_connect, -1, entry->ai_addr, entry->ai_addrlen);
    freeaddrinfo(found);
    return failed(error);
}

static bool refuses_netrc(const char *name)
{
    char path[PATH_MAX];
    const char *home = variable("HOME");
    snprintf(path, sizeof path, "%s/.netrc", home ? home : "");
    return guard_refuses_open(name, path, O_RDONLY);
}

#define COMMAND_PARAMETERS \
    char **host, uint16_t port, const char *user, const char *as, const char *command, int *errors
#define COMMAND_ARGUMENTS host, port, user, as, command, errors

HOOK(int, rcmd_af, (COMMAND_PARAMETERS, sa_family_t family))
{
    if (refuses_peer("rcmd", *host, port, family) || refuses_reserved_port("rcmd", anywhere))
        return -1;
    return NEXT(rcmd_af)(COMMAND_ARGUMENTS, family);
}

HOOK(int, rcmd, (COMMAND_PARAMETERS))
{
    return hook_rcmd_af(COMMAND_ARGUMENTS, AF_INET);
}

HOOK(int, rexec_af, (COMMAND_PARAMETERS, sa_family_t family))
{
    if (refuses_peer("rexec", *host, port, family) || refuses_netrc("rexec"))
        return -1;
    return NEXT(rexec_af)(COMMAND_ARGUMENTS, family);
}

HOOK(int, rexec, (COMMAND_PARAMETERS))
{
    return hook_rexec_af(COMMAND_ARGUMENTS, AF_INET);
}

HOOK(int, ruserpass, (const char *host, const char **user, const char **password))
{
    return refuses_netrc("ruserpass") ? -1 : NEXT(ruserpass)(host, user, password);
}

HOOK(int, ruserok_af,
     (const char *host, int root, const char *user, const char *as, sa_family_t family))
{
    return refuses_host("ruserok", host) ? -1 : NEXT(ruserok_af)(host, root, user, as, family);
}

HOOK(int, ruserok, (const char *host, int root, const char *user, const char *as))
{
    return hook_ruserok_af(host, root, user, as, AF_INET);
}
