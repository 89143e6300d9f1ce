/* CONNECT to the upstream proxy (RFC 9110, 9.3.6). */
#include "gateway/connection.h"
#include "gateway/message.h"

/* What follows the head belongs to the tunnel. */
static int stop_after_head(http_parser *parser)
{
    enum { NO_BODY_AND_NO_MORE = 2 };
    *(bool *)parser->data = true;
    return NO_BODY_AND_NO_MORE;
}

bool proxy_open_tunnel(struct connection *connection, const char *host)
{
    static const http_parser_settings callbacks = {.on_headers_complete = stop_after_head};
    struct stream *proxy = &connection->server;
    unsigned port = connection->job.port;
    bool answered = false;
    http_parser parser = {.data = &answered};
    http_parser_init(&parser, HTTP_RESPONSE);
    bytes_format(&proxy->out, "CONNECT %s:%u HTTP/1.1\r\nHost: %s:%u\r\n%s\r\n", host, port, host,
                 port, connection->settings->proxy_field.data);
    stream_flush(proxy);
    while (!answered && !parser.http_errno && !proxy->ended) {
        if (!stream_read(proxy) && !stream_wait(proxy, NULL, HANDSHAKE_MS))
            break;
        if (proxy->in.length)
            bytes_drop(&proxy->in,
                       http_parser_execute(&parser, &callbacks, proxy->in.data, proxy->in.length));
    }
    if (answered && parser.status_code / 100 == 2)
        return true;
    if (answered)
        snprintf(connection->failure, sizeof connection->failure, "the proxy answered %u %s",
                 parser.status_code, http_status_str(parser.status_code));
    else
        snprintf(connection->failure, sizeof connection->failure, "the proxy gave no answer");
    return false;
}
