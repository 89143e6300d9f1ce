#include "approval/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/sys.h"
#include "util/output.h"
#include "util/process.h"

static const char socket_name[] = "approve.sock", lock_name[] = "approve.lock";

/* By way of the descriptor, so that the directory's path may be longer than an address. */
static struct sockaddr_un address_in(int directory)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%s",
             own_descriptor_path(directory).text, socket_name);
    return address;
}

static int open_lock(int directory, int flags)
{
    return sys_open(directory, lock_name, O_WRONLY | O_NOFOLLOW | flags, 0200);
}

/* The process that holds the write lock, or -1. */
static pid_t lock_holder(int directory)
{
    struct flock lock = {.l_type = F_RDLCK};
    int fd = open_lock(directory, 0);
    if (fd < 0)
        return -1;
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
    sys_close(fd);
    return held ? lock.l_pid : -1;
}

static bool is_own_user(int connection, struct ucred *peer)
{
    socklen_t size = sizeof *peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 &&
           peer->uid == geteuid();
}

/*
 * A supervisor makes calls on its command's behalf, so being this user, or being agentguard, proves
 * nothing. The lock does: it takes a descriptor open for writing in the state directory.
 */
static bool is_approver(int connection, int directory)
{
    struct ucred peer;
    return is_own_user(connection, &peer) && peer.pid == lock_holder(directory) &&
           peer.pid != getpid() && !process_descends_from(peer.pid, getpid());
}

/* The lock is held until the process ends. Returns the socket, or a negative errno. */
static int listen_in(int directory)
{
    int lock = open_lock(directory, O_CREAT);
    if (lock < 0)
        return lock;
    if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
        return errno == EACCES || errno == EAGAIN ? -EADDRINUSE : -errno;
    struct sockaddr_un address = address_in(directory);
    unlinkat(directory, socket_name, 0);
    umask(0077);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return -errno;
    return listener;
}

int channel_listen(const char *state_directory)
{
    int directory = sys_open(AT_FDCWD, state_directory, O_PATH | O_DIRECTORY, 0);
    int listener = directory < 0 ? directory : listen_in(directory);
    if (listener == -EADDRINUSE)
        say("another `agentguard approve` (process %d) is answering already",
            lock_holder(directory));
    else if (listener < 0)
        print_failure("cannot listen for questions in", state_directory, -listener);
    sys_close(directory);
    return listener < 0 ? -1 : listener;
}

int channel_accept(int listener)
{
    struct ucred peer;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0 || is_own_user(connection, &peer))
        return connection;
    sys_close(connection);
    return -1;
}

int channel_connect(const char *state_directory)
{
    int directory = sys_open(AT_FDCWD, state_directory, O_PATH | O_DIRECTORY, 0);
    if (directory < 0)
        return -1;
    struct sockaddr_un address = address_in(directory);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection >= 0 && (connect(connection, (struct sockaddr *)&address, sizeof address) < 0 ||
                            !is_approver(connection, directory))) {
        sys_close(connection);
        connection = -1;
    }
    sys_close(directory);
    return connection;
}

static enum choice send_question(int connection, const struct inquiry *inquiry)
{
    enum choice state = CHOICE_PENDING;
    for (size_t sent = 0; sent < inquiry->json_length && state == CHOICE_PENDING;) {
        ssize_t count =
            send(connection, inquiry->json + sent, inquiry->json_length - sent, MSG_NOSIGNAL);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno != EAGAIN && errno != EINTR)
            state = CHOICE_NOBODY;
        else if (!wait_briefly(connection, POLLOUT))
            state = inquiry_state(inquiry);
    }
    return state;
}

static enum choice receive_answer(int connection, struct inquiry *inquiry)
{
    char word[ANSWER_SIZE];
    ssize_t length = recv(connection, word, sizeof word, 0);
    if (length <= 0 || word[length - 1] != '\n')
        return CHOICE_NOBODY;
    word[length - 1] = '\0';
    enum choice choice = choice_parse(word, inquiry->directory);
    return choice == CHOICE_PENDING ? CHOICE_NOBODY : choice;
}

enum choice channel_ask(int connection, struct inquiry *inquiry)
{
    enum choice choice = send_question(connection, inquiry);
    while (choice == CHOICE_PENDING)
        choice = wait_briefly(connection, POLLIN) ? receive_answer(connection, inquiry)
                                                  : inquiry_state(inquiry);
    return choice;
}

void channel_tell(int connection, const char *line)
{
    struct iovec parts[] = {{(void *)line, strlen(line)}, {"\n", 1}};
    sendmsg(connection, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT(parts)},
            MSG_NOSIGNAL | MSG_DONTWAIT);
}
