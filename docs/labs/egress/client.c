/*
 * Usage: client direct|helper SERVER [REDIRECT-TO...] TEXT
 * The program in the sandbox. scene.sh starts the servers, and names them.
 */
#include <err.h>
#include <stdlib.h>

#include "wire.h"

static long port_of(const char *server)
{
    char text[LINE_SIZE];
    snprintf(text, sizeof text, "%s.port", server);
    FILE *file = fopen(text, "r");
    if (!file || !fgets(text, sizeof text, file))
        errx(2, "%s is not running; use scene.sh", server);
    fclose(file);
    return strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    char line[LINE_SIZE];
    int length = 0;
    if (argc < 4 || argc > 12)
        errx(2, "usage: client direct|helper SERVER [REDIRECT-TO...] TEXT");
    int direct = strcmp(argv[1], "direct") == 0;
    struct sockaddr_in address = loopback(port_of(argv[2]));
    if (!direct)
        length += sprintf(line, "%d ", ntohs(address.sin_port));
    for (int i = 3; i < argc - 1; i++)
        length += sprintf(line + length, "via %ld ", port_of(argv[i]));
    sprintf(line + length, "%.160s", argv[argc - 1]);

    if (direct ? ask(AF_INET, &address, sizeof address, line)
               : ask(AF_UNIX, &helper_address, sizeof helper_address, line))
        err(1, "connect");
    printf("client: the reply is '%s'\n", line);
    return 0;
}
