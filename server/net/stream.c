#include "server/net/stream.h"

#include "server/base/limits.h"
#include "server/net/endpoint.h"

#define MOST_WRITE_BUFFERS 256

static uv_stream_t *stream_of(Connection *connection) {
    return &((StreamConnection *)connection)->socket.stream;
}

static void lend_inbox(uv_handle_t *handle, size_t suggested_bytes, uv_buf_t *buffer) {
    (void)suggested_bytes;
    Inbox *inbox = &((Connection *)handle->data)->intake.inbox;
    *buffer = (uv_buf_t){.base = inbox->data + inbox->end, .len = inbox->capacity - inbox->end};
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer) {
    (void)buffer;
    Connection *connection = stream->data;
    if (bytes < 0) {
        connection_note_end(connection);
    } else {
        connection->intake.inbox.end += (size_t)bytes;
        connection_note_received(connection, (size_t)bytes);
    }
}

static void update_reading(Connection *connection) {
    if (connection->is_reading) {
        uv_read_start(stream_of(connection), lend_inbox, on_read);
    } else {
        uv_read_stop(stream_of(connection));
    }
}

static void note_sent(Connection *connection, size_t bytes) {
    outbox_consume(((StreamConnection *)connection)->wire, bytes);
    connection_note_sent(connection, bytes);
}

static void on_written(uv_write_t *write, int status) {
    StreamConnection *client = write->handle->data;
    Connection *connection = &client->connection;
    if (status < 0 || connection->is_closed) {
        connection_close(connection);
        return;
    }
    note_sent(connection, client->writing_bytes);
    connection_note_writable(connection);
}

// Returns how many buffers it filled, with up to `most_bytes`.
static unsigned gather_buffers(Outbox *outbox, size_t most_bytes, uv_buf_t *buffers,
                               size_t *bytes) {
    size_t available = 0;
    const Segment *segments = outbox_segments(outbox, &available);
    unsigned count = 0;
    most_bytes = MIN(most_bytes, outbox_sendable_bytes(outbox));
    for (*bytes = 0; count < MIN(available, MOST_WRITE_BUFFERS) && *bytes < most_bytes; count++) {
        buffers[count] = (uv_buf_t){.base = (char *)segments[count].data,
                                    .len = MIN(segments[count].bytes, most_bytes - *bytes)};
        *bytes += buffers[count].len;
    }
    return count;
}

// If the socket is full, leaves libuv a small write to wait with.
static void send_replies(Connection *connection) {
    StreamConnection *client = (StreamConnection *)connection;
    Outbox *outbox = client->wire;
    uv_buf_t buffers[MOST_WRITE_BUFFERS];
    size_t bytes = 0;
    unsigned count = gather_buffers(outbox, TURN_SEND_BYTES, buffers, &bytes);
    int sent = count > 0 ? uv_try_write(stream_of(connection), buffers, count) : 0;
    if (sent > 0) {
        note_sent(connection, (size_t)sent);
    }
    if (sent >= 0 && (size_t)sent == bytes) {
        return;
    }
    connection->is_blocked = true;
    count = gather_buffers(outbox, 64 * KIB, buffers, &client->writing_bytes);
    if ((sent < 0 && sent != UV_EAGAIN) ||
        uv_write(&client->write, stream_of(connection), buffers, count, on_written) < 0) {
        connection_close(connection);
    }
}

static void on_shut_down(uv_shutdown_t *shutdown, int status) {
    if (status < 0) {
        connection_close(shutdown->handle->data);
    }
}

static void shut_down(Connection *connection) {
    uv_shutdown(&((StreamConnection *)connection)->shutdown, stream_of(connection), on_shut_down);
}

static void on_closed(uv_handle_t *handle) {
    connection_release(handle->data);
}

// libuv closes the descriptor at once, so a write in flight reads its buffers no more.
static void close_socket(Connection *connection) {
    uv_close((uv_handle_t *)stream_of(connection), on_closed);
}

const Transport STREAM = {update_reading, send_replies, shut_down, close_socket};

void stream_attach(StreamConnection *client, uv_stream_t *listener, const char *transport_name) {
    if (listener->type == UV_TCP) {
        uv_tcp_init(listener->loop, &client->socket.tcp);
        uv_tcp_nodelay(&client->socket.tcp, true);
    } else {
        uv_pipe_init(listener->loop, &client->socket.pipe, false);
    }
    client->socket.handle.data = client;
    if (uv_accept(listener, &client->socket.stream) < 0) {
        connection_close(&client->connection);
        return;
    }
    uv_os_fd_t socket = -1;
    uv_fileno(&client->socket.handle, &socket);
    client->connection.session.profile.transport = transport_name;
    client->connection.session.profile.address = endpoint_of_peer(socket);
    connection_start(&client->connection);
}

void stream_accept(uv_stream_t *listener, bool is_trusted) {
    StreamConnection *client = g_new0(StreamConnection, 1);
    connection_open(&client->connection, listener->loop->data, &STREAM, is_trusted);
    client->wire = &client->connection.session.outbox;
    stream_attach(client, listener, listener->type == UV_TCP ? "tcp" : "unix");
}
