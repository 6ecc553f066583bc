// An HttpClient is one socket on the HTTP listener. It carries one exchange after another, until it
// closes or becomes a WebSocket.
#ifndef ECSD_NET_HTTP_CLIENT_H
#define ECSD_NET_HTTP_CLIENT_H

#include <libwebsockets.h>

#include "server/base/limits.h"
#include "server/net/http/access.h"
#include "server/net/http/exchange.h"
#include "server/net/transport.h"

// The most that is read or written at a time, and so the most that libwebsockets keeps of either.
#define PIECE_BYTES (128 * KIB)

struct Http {
    struct lws_context *context;
    struct lws_vhost *vhost;
    Access access;
    unsigned char piece[LWS_PRE + PIECE_BYTES]; // libwebsockets frames a piece in place
};

struct HttpClient {
    Connection connection;
    struct lws *socket; // NULL once libwebsockets has closed it
    bool needs_token;
    bool is_websocket;
    Exchange exchange;
};

// Where to put up to PIECE_BYTES for client_write.
static inline char *client_piece(const HttpClient *client) {
    return (char *)client->connection.server->http->piece + LWS_PRE;
}

static inline bool client_can_write(const HttpClient *client) {
    return !client->connection.is_blocked && !client->connection.is_closed;
}

// Sends the piece. Afterwards the connection may be blocked, or closed.
void client_write(HttpClient *client, size_t bytes, enum lws_write_protocol framing);

#endif
