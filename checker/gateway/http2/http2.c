#include "gateway/http2/http2.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "util/parking.h"

/* Past these, a side is not read until the other has caught up. */
enum { MOST_HELD = 32 << 20, MOST_QUEUED_FRAMES = 8 * MOST_STREAMS };

/* Once all connections together hold that much, each may hold only a little. */
enum { MOST_HELD_BY_ALL = 64 << 20, LITTLE_HELD = 256 << 10 };
static atomic_size_t held_by_all;

/* The streams' windows do the holding back, so that one cannot use up the connection's. */
enum { CONNECTION_WINDOW = 1 << 30 };

void http2_begin(struct connection *connection)
{
    struct http2 *http2 = connection->http2 = must_allocate(NULL, sizeof *http2);
    *http2 = (struct http2){
        .connection = connection,
        .peers = {{http2, CLIENT, .stream = &connection->client},
                  {http2, SERVER, .stream = &connection->server, .gone = connection->failure[0]}},
        .most_streams = MOST_STREAMS,
        .last_moved = milliseconds_now()};
    TAILQ_INIT(&http2->streams);
    http2_open_session(&http2->peers[CLIENT]);
    http2_open_session(&http2->peers[SERVER]);
}

static void count_held(struct http2_peer *peer)
{
    size_t held = 0;
    struct http2_stream *stream;
    TAILQ_FOREACH (stream, &peer->http2->streams, others)
        held +=
            http2_held_from(stream, peer->side) + (http2_message_from(stream, peer->side)->head_sent
                                                       ? 0
                                                       : stream->with[peer->side].gathered);
    if (held != peer->held)
        held_by_all += held - peer->held;
    peer->held = held;
}

static bool is_ahead(const struct http2_peer *peer)
{
    const struct http2_peer *peers = peer->http2->peers, *other = &peers[!peer->side];
    size_t queued = 0;
    for (const struct http2_peer *each = peers; each < peers + SIDES; each++)
        queued += each->gone ? 0 : nghttp2_session_get_outbound_queue_size(each->session);
    return (other->stream->out.length && !other->gone) || queued > MOST_QUEUED_FRAMES ||
           peer->held > (held_by_all > MOST_HELD_BY_ALL ? (size_t)LITTLE_HELD : MOST_HELD);
}

static bool receive(struct http2_peer *peer)
{
    struct stream *stream = peer->stream;
    size_t taken = 0;
    count_held(peer);
    if (peer->gone || is_ahead(peer))
        return false;
    while (taken < BATCH_SIZE && (stream->in.length || (stream_read(stream) && !stream->ended))) {
        ssize_t result = nghttp2_session_mem_recv(peer->session, (const uint8_t *)stream->in.data,
                                                  stream->in.length);
        taken += stream->in.length;
        bytes_free(&stream->in);
        if (result < 0) {
            http2_report_breach(peer, nghttp2_strerror((int)result));
            return peer->gone = true;
        }
    }
    int32_t granted = nghttp2_session_get_local_window_size(peer->session);
    if (granted < CONNECTION_WINDOW / 2)
        nghttp2_submit_window_update(peer->session, NGHTTP2_FLAG_NONE, 0,
                                     CONNECTION_WINDOW - granted);
    /* What came just before the end gets a turn first. */
    peer->gone = stream->ended && !taken;
    return taken || peer->gone;
}

static bool transmit(struct http2_peer *peer)
{
    struct stream *stream = peer->stream;
    const uint8_t *data;
    bool moved = false;
    if (peer->gone)
        return false;
    for (ssize_t length = !stream->out.length; length > 0 && stream->out.length < BATCH_SIZE;) {
        if ((length = nghttp2_session_mem_send(peer->session, &data)) > 0)
            bytes_add(&stream->out, data, (size_t)length);
        peer->gone |= length < 0;
    }
    while (stream_write(stream))
        moved = true;
    /* A server that takes no more may still have its last words to be read. */
    peer->gone |= (stream->broken && peer->side == CLIENT) ||
                  (!stream->out.length && !nghttp2_session_want_read(peer->session) &&
                   !nghttp2_session_want_write(peer->session));
    return moved || peer->gone;
}

static bool advance_streams(struct http2 *http2)
{
    bool moved = false;
    for (struct http2_stream *stream = TAILQ_FIRST(&http2->streams), *next; stream; stream = next) {
        next = TAILQ_NEXT(stream, others);
        moved |= http2_advance_stream(http2, stream);
    }
    return moved;
}

static bool is_asking(const struct http2_stream *stream)
{
    return stream->exchange.stage == STAGE_ASKING;
}

static size_t list_questions(const struct http2 *http2, struct pollfd waits[MOST_STREAMS])
{
    const struct http2_stream *stream;
    size_t count = 0;
    TAILQ_FOREACH (stream, &http2->streams, others)
        if (is_asking(stream) && count < MOST_STREAMS)
            waits[count++] = (struct pollfd){stream->exchange.question, POLLIN, 0};
    return count;
}

static bool has_questions(const struct http2 *http2)
{
    const struct http2_stream *stream;
    TAILQ_FOREACH (stream, &http2->streams, others)
        if (is_asking(stream))
            return true;
    return false;
}

/* With `blocks`, waits for a verdict or for either side. A question keeps the connection's thread.
 */
static void take_verdicts(struct http2 *http2, bool blocks)
{
    struct pollfd waits[MOST_STREAMS + SIDES];
    size_t count = list_questions(http2, waits), at = 0;
    for (enum side side = CLIENT; side < SIDES; side++) {
        struct stream *stream = http2->peers[side].stream;
        waits[count + side] =
            (struct pollfd){stream->awaited ? stream->fd : -1, stream->awaited, 0};
        stream->awaited = 0;
    }
    TEMP_FAILURE_RETRY(poll(waits, count + SIDES, blocks ? -1 : 0));
    struct http2_stream *stream;
    TAILQ_FOREACH (stream, &http2->streams, others)
        if (is_asking(stream) && at < count && waits[at++].revents)
            exchange_take_verdict(&stream->exchange);
}

bool http2_take_turn(struct http2 *http2)
{
    bool moved = false;
    for (enum side side = CLIENT; side < SIDES; side++)
        moved |= receive(&http2->peers[side]);
    moved |= advance_streams(http2);
    if (http2->peers[SERVER].gone &&
        (has_questions(http2) || (http2->connection->failure[0] && !TAILQ_EMPTY(&http2->streams))))
        http2_send_away(&http2->peers[CLIENT], NGHTTP2_NO_ERROR);
    for (enum side side = CLIENT; side < SIDES; side++)
        moved |= transmit(&http2->peers[side]);
    return moved;
}

/* Asked only when nothing moves. If the server was never reached, a request has to learn why. */
static bool is_over(const struct http2 *http2)
{
    const struct http2_stream *stream;
    TAILQ_FOREACH (stream, &http2->streams, others)
        if (!stream->lost && !(http2->peers[SERVER].gone && stream->exchange.response.sent))
            return false;
    return http2->peers[CLIENT].gone ||
           (http2->peers[SERVER].gone && !http2->connection->failure[0]);
}

static void finish(struct http2 *http2)
{
    struct connection *connection = http2->connection;
    for (struct http2_stream *stream = TAILQ_FIRST(&http2->streams), *next; stream; stream = next) {
        next = TAILQ_NEXT(stream, others);
        http2_free_stream(http2, stream);
    }
    shutdown(connection->channel, SHUT_RDWR);
    for (enum side side = CLIENT; side < SIDES; side++) {
        count_held(&http2->peers[side]);
        nghttp2_session_del(http2->peers[side].session);
    }
    free(http2);
    stream_end(&connection->server);
    stream_flush(&connection->client);
    stream_end(&connection->client);
    stream_linger(&connection->client);
}

bool http2_advance(struct http2 *http2)
{
    struct stream *client = &http2->connection->client, *server = &http2->connection->server;
    for (unsigned turn = 0;; turn++) {
        stream_retry(client, server, turn);
        bool moved = http2_take_turn(http2);
        if (moved)
            http2->last_moved = milliseconds_now();
        if (has_questions(http2))
            take_verdicts(http2, !moved);
        else if (moved)
            continue;
        else if (is_over(http2) || milliseconds_now() - http2->last_moved >= IDLE_MS ||
                 !(client->awaited | server->awaited))
            break;
        else if (!stream_wait(client, server, PARK_AFTER_MS))
            return true;
    }
    finish(http2);
    return false;
}
