#include "feed/watchers.h"

#include <bsd/string.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/sys.h"
#include "util/rendezvous.h"

enum {
    MOST_WATCHERS = 64,
    BATCH_BYTES = 16 * 1024,
    /*
     * A socket's buffer is kept small, and is raised for the run's last words. The kernel doubles
     * each figure, and by default grants 208 KiB.
     */
    USUAL_BUFFER_BYTES = 32 * 1024,
    LAST_BUFFER_BYTES = 1024 * 1024,
    RESERVED_BYTES = 160 * 1024, /* for a batch that ends in a long line, and the last one */
};

struct watcher {
    char name[RENDEZVOUS_NAME_SIZE];
    int socket;
    struct reader reader;
    struct text lines; /* taken from the board, and not yet sent */
    size_t sent;
    struct arena arena;
};

struct watchers {
    struct board *board;
    struct watcher *list[MOST_WATCHERS];
    size_t count;
};

struct watchers *watchers_new(struct board *board, struct arena *arena)
{
    struct watchers *watchers = arena_take(arena, sizeof *watchers);
    watchers->board = board;
    return watchers;
}

static void set_buffer(const struct watcher *watcher, int bytes)
{
    setsockopt(watcher->socket, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
}

static bool is_known(const struct watchers *watchers, const char *name)
{
    for (size_t i = 0; i < watchers->count; i++)
        if (strcmp(watchers->list[i]->name, name) == 0)
            return true;
    return false;
}

static void connect_to(struct watchers *watchers, const char *name, bool is_late)
{
    enum { SIZE = 2 * BATCH_BYTES + EVENT_LINE_SIZE };
    int socket = rendezvous_connect(WATCHERS_PLACE, name, SOCK_STREAM | SOCK_NONBLOCK);
    if (socket < 0)
        return;
    struct arena arena = {0};
    struct watcher *watcher = arena_take(&arena, sizeof *watcher);
    strlcpy(watcher->name, name, sizeof watcher->name);
    watcher->socket = socket;
    watcher->lines = text_over(arena_take(&arena, SIZE), SIZE);
    watcher->arena = arena;
    set_buffer(watcher, USUAL_BUFFER_BYTES);
    board_join(watchers->board, &watcher->reader, is_late);
    watchers->list[watchers->count++] = watcher;
}

static void disconnect(struct watchers *watchers, size_t position)
{
    struct watcher *watcher = watchers->list[position];
    struct arena arena = watcher->arena;
    board_leave(watchers->board, &watcher->reader);
    sys_close(watcher->socket);
    watchers->list[position] = watchers->list[--watchers->count];
    arena_free(&arena);
}

void watchers_find(struct watchers *watchers, bool are_late)
{
    struct arena arena = {0};
    for (const char **name = rendezvous_names(WATCHERS_PLACE, &arena); *name; name++)
        if (watchers->count < MOST_WATCHERS && !is_known(watchers, *name))
            connect_to(watchers, *name, are_late);
    arena_free(&arena);
}

size_t watchers_count(const struct watchers *watchers)
{
    return watchers->count;
}

/* True once nothing is left to send. A watcher that has gone is found by watchers_await. */
static bool send_lines(struct watcher *watcher)
{
    struct text *lines = &watcher->lines;
    while (watcher->sent < lines->length) {
        ssize_t count = send(watcher->socket, lines->data + watcher->sent,
                             lines->length - watcher->sent, MSG_NOSIGNAL);
        if (count < 0)
            return false;
        watcher->sent += (size_t)count;
    }
    text_cut(lines, 0);
    watcher->sent = 0;
    return true;
}

/* False if the socket is full, or nothing is left. */
static bool take_batch(struct watcher *watcher, struct board *board)
{
    if (!send_lines(watcher))
        return false;
    board_read(board, &watcher->reader, &watcher->lines, BATCH_BYTES);
    board_tell_of_drops(board, &watcher->reader, &watcher->lines, false);
    return watcher->lines.length > 0;
}

void watchers_send(struct watchers *watchers)
{
    for (size_t i = 0; i < watchers->count; i++)
        while (take_batch(watchers->list[i], watchers->board))
            continue;
}

void watchers_await(struct watchers *watchers, int alarm, int milliseconds)
{
    struct pollfd events[MOST_WATCHERS + 1];
    size_t count = watchers->count;
    for (size_t i = 0; i < count; i++)
        events[i] = (struct pollfd){.fd = watchers->list[i]->socket,
                                    .events = watchers->list[i]->lines.length ? POLLOUT : 0};
    events[count] = (struct pollfd){.fd = alarm, .events = POLLIN};
    poll(events, count + 1, milliseconds);
    while (count-- > 0)
        if (events[count].revents & (POLLHUP | POLLERR))
            disconnect(watchers, count);
}

static int room_left(const struct watcher *watcher)
{
    int size = 0, used = 0;
    getsockopt(watcher->socket, SOL_SOCKET, SO_SNDBUF, &size, &(socklen_t){sizeof size});
    ioctl(watcher->socket, SIOCOUTQ, &used);
    return size - used - (int)(watcher->lines.length - watcher->sent);
}

void watchers_part(struct watchers *watchers, const struct text *last_line)
{
    while (watchers->count > 0) {
        struct watcher *watcher = watchers->list[0];
        if (watcher->lines.length > 0) /* it is behind, and the room goes to what still holds */
            board_hurry(watchers->board, &watcher->reader);
        set_buffer(watcher, LAST_BUFFER_BYTES);
        while (room_left(watcher) > RESERVED_BYTES && take_batch(watcher, watchers->board))
            continue;
        board_tell_of_drops(watchers->board, &watcher->reader, &watcher->lines, true);
        text_add_bytes(&watcher->lines, last_line->data, last_line->length);
        send_lines(watcher);
        disconnect(watchers, 0);
    }
}
