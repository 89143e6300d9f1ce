#include "approval/channel.h"

#include <bsd/string.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/sys.h"
#include "util/process.h"

static void hang_up(struct line *line)
{
    close_if_open(&line->connection);
    line->connection = -1;
}

static bool has_line_to(const struct channel *channel, const char *approver)
{
    for (size_t i = 0; i < channel->count; i++)
        if (strcmp(channel->lines[i].approver, approver) == 0)
            return true;
    return false;
}

static void add_line(struct channel *channel, const char *approver)
{
    int connection = rendezvous_connect(APPROVERS_PLACE, approver, APPROVER_SOCKET_TYPE);
    if (connection < 0)
        return;
    struct line *line = &channel->lines[channel->count++];
    pid_t peer = rendezvous_peer(connection);
    line->connection = connection;
    strlcpy(line->approver, approver, sizeof line->approver);
    if (peer == getpid() || process_descends_from(peer, getpid()))
        hang_up(line);
}

bool channel_reach(struct channel *channel)
{
    struct arena arena = {0};
    for (const char **name = rendezvous_names(APPROVERS_PLACE, &arena); *name; name++)
        if (channel->count < MOST_APPROVERS && !has_line_to(channel, *name))
            add_line(channel, *name);
    arena_free(&arena);
    for (size_t i = 0; i < channel->count; i++)
        if (channel->lines[i].connection >= 0)
            return true;
    return false;
}

static void send_more(struct line *line, const struct inquiry *inquiry)
{
    ssize_t count = send(line->connection, inquiry->json + line->sent,
                         inquiry->json_length - line->sent, MSG_NOSIGNAL);
    if (count >= 0)
        line->sent += (size_t)count;
    else if (errno != EAGAIN && errno != EINTR)
        hang_up(line);
}

static enum choice receive_answer(int connection, struct inquiry *inquiry)
{
    char word[ANSWER_SIZE];
    ssize_t length = recv(connection, word, sizeof word, 0);
    if (length <= 0 || word[length - 1] != '\n')
        return CHOICE_PENDING;
    word[length - 1] = '\0';
    return choice_parse(word, inquiry->directory);
}

enum choice channel_ask(struct channel *channel, struct inquiry *inquiry)
{
    struct pollfd waits[MOST_APPROVERS];
    for (size_t i = 0; i < channel->count; i++) {
        bool is_sent = channel->lines[i].sent == inquiry->json_length;
        waits[i] = (struct pollfd){channel->lines[i].connection, is_sent ? POLLIN : POLLOUT, 0};
    }
    poll(waits, channel->count, MOMENT_MS);
    for (size_t i = 0; i < channel->count; i++) {
        struct line *line = &channel->lines[i];
        if (!waits[i].revents)
            continue;
        if (waits[i].events == POLLOUT) {
            send_more(line, inquiry);
            continue;
        }
        enum choice choice = receive_answer(line->connection, inquiry);
        if (choice != CHOICE_PENDING) {
            channel->answered = line;
            return choice;
        }
        hang_up(line);
    }
    return CHOICE_PENDING;
}

void channel_close(struct channel *channel, const char *note)
{
    if (channel->answered)
        channel_tell(channel->answered->connection, note);
    for (size_t i = 0; i < channel->count; i++)
        hang_up(&channel->lines[i]);
}

void channel_tell(int connection, const char *line)
{
    struct iovec parts[] = {{(void *)line, strlen(line)}, {"\n", 1}};
    sendmsg(connection, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT(parts)},
            MSG_NOSIGNAL | MSG_DONTWAIT);
}
