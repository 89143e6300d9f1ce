/* The lab's protocol: one line goes out on a connection, and one comes back. */
#pragma once

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LINE_SIZE = 256 };

static const struct sockaddr_un helper_address = {AF_UNIX, "helper.sock"};

static inline struct sockaddr_in loopback(long port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((in_port_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static inline void receive_line(int fd, char line[LINE_SIZE])
{
    size_t length = 0;
    while (length < LINE_SIZE - 1 && read(fd, line + length, 1) == 1 && line[length] != '\n')
        length++;
    line[length] = '\0';
}

/* Sends `line`, and replaces it with the reply. -1 if there is no connection. */
static inline int ask(int family, const void *address, socklen_t size, char line[LINE_SIZE])
{
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    int result = connect(fd, (const struct sockaddr *)address, size);
    if (result == 0) {
        dprintf(fd, "%s\n", line);
        receive_line(fd, line);
    }
    close(fd);
    return result;
}
