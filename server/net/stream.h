// The transport for TCP and Unix sockets. It reads straight into the inbox, and writes straight
// from the outbox's blocks.
#ifndef ECSD_NET_STREAM_H
#define ECSD_NET_STREAM_H

#include "server/net/transport.h"

// Accepts the client that is waiting on a listener.
void stream_accept(uv_stream_t *listener, bool is_trusted);

// The rest is for tls_stream.c, which builds on this transport.

typedef struct StreamConnection {
    Connection connection;
    Stream socket; // its `data` is this struct
    Outbox *wire;  // what goes to the socket
    uv_write_t write;
    uv_shutdown_t shutdown;
    size_t writing_bytes; // handed to libuv, which waits for the client to read
} StreamConnection;

extern const Transport STREAM;

// Gives an open connection the client that is waiting on a listener, and starts it.
void stream_attach(StreamConnection *client, uv_stream_t *listener, const char *transport_name);

#endif
