#include "advice/destination.h"

#include "base/sys.h"
#include "policy/address.h"
#include "util/format.h"

/* A lookup does not say which port will follow. For other programs the guess is 443. */
static const struct {
    const char *program;
    int port;
} clients[] = {{"ssh", 22},     {"ssh-keyscan", 22}, {"psql", 5432},     {"pg_dump", 5432},
               {"mysql", 3306}, {"mariadb", 3306},   {"redis-cli", 6379}};

struct request request_to_offer(const struct finding *finding, const char *program,
                                struct arena *arena)
{
    struct request request = request_of(finding, arena);
    const char *port = strrchr(request.target, ':');
    if (request.action != ACTION_CONNECT || finding->verdict.rule)
        return request;
    /* A client of localhost tries both of its addresses. */
    if (starts_with(request.target, "127.0.0.1:") || starts_with(request.target, "[::1]:"))
        request.target = arena_format(arena, "localhost%s", port);
    for (size_t i = 0; !port && i < COUNT(clients); i++)
        if (strcmp(last_component(program), clients[i].program) == 0)
            request.target = arena_format(arena, "%s:%d", request.target, clients[i].port);
    return request;
}
