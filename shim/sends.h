#pragma once

#include <sys/socket.h>

/* sendmsg, as a hook makes it. Sets errno. */
ssize_t guard_sendmsg(int fd, const struct msghdr *message, int flags);
