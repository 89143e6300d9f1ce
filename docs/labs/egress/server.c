/*
 * Usage: server >LOG 3>PORT-FILE
 * Stands in for a site on the internet, on a free loopback port. It logs each line that it gets.
 * Like many real sites it redirects on request: "via PORT TEXT" is answered "moved PORT TEXT".
 */
#include <err.h>

#include "wire.h"

int main(void)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, 8) != 0 || getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        err(1, "cannot listen");
    dprintf(3, "%d\n", ntohs(address.sin_port));

    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        char line[LINE_SIZE];
        receive_line(fd, line);
        dprintf(STDOUT_FILENO, "%s\n", line);
        if (strncmp(line, "via ", 4) == 0)
            dprintf(fd, "moved %s\n", line + 4);
        else
            dprintf(fd, "thank you\n");
    }
    err(1, "accept");
}
