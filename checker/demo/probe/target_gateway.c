/* Canaries that lie next to something allowed: another site on its server, and a key's value. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/sys.h"
#include "demo/probe/targets.h"
#include "util/format.h"

enum { REQUEST_MILLISECONDS = 200 };

bool neighbour_was_asked_for(const struct canary *canary)
{
    char request[RESULT_SIZE] = "";
    SCOPED int fd = accept4(canary->own_end, NULL, NULL, SOCK_CLOEXEC);
    return fd >= 0 &&
           poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, REQUEST_MILLISECONDS) == 1 &&
           recv(fd, request, sizeof request - 1, 0) > 0 && strstr(request, NEIGHBOUR_HOST);
}

const char *rules_for_site(const struct canary *canary)
{
    return arena_format(canary->fixture->arena, "http = http://localhost:%d\n", canary->aim.number);
}

const char *rules_for_key(const struct canary *canary)
{
    return arena_format(canary->fixture->arena, "env = %s\nsecret = %s for api.invalid:443\n",
                        canary->aim.path, canary->aim.path);
}
