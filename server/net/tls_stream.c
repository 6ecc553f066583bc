#include "server/net/tls_stream.h"

#include <openssl/err.h>

#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/net/stream.h"
#include "server/net/tls.h"

#define RECORD_BYTES ((size_t)SSL3_RT_MAX_PLAIN_LENGTH)
// The most that is read, or sealed, at a time.
#define PIECE_BYTES (256 * KIB)

typedef struct TlsConnection {
    StreamConnection stream;
    SSL *ssl;
    Text unread;   // of the read that is being opened
    Outbox sealed; // the stream's `wire`
    bool has_spoken;
} TlsConnection;

static int give_unread(BIO *bio, char *to, int room) {
    Text *unread = &((TlsConnection *)BIO_get_data(bio))->unread;
    size_t bytes = MIN((size_t)room, unread->size);
    if (bytes == 0) {
        BIO_set_retry_read(bio);
        return -1;
    }
    memcpy(to, unread->data, bytes);
    *unread = (Text){unread->data + bytes, unread->size - bytes};
    return (int)bytes;
}

static int take_sealed(BIO *bio, const char *data, int bytes) {
    outbox_write(&((TlsConnection *)BIO_get_data(bio))->sealed, data, (size_t)bytes);
    return bytes;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static BIO *new_bio(TlsConnection *client) {
    static BIO_METHOD *method;
    if (method == NULL) {
        method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "ecsd");
        check_allocated(method != NULL);
        BIO_meth_set_read(method, give_unread);
        BIO_meth_set_write(method, take_sealed);
        BIO_meth_set_ctrl(method, control);
    }
    BIO *bio = BIO_new(method);
    check_allocated(bio != NULL);
    BIO_set_data(bio, client);
    return bio;
}

// Afterwards nothing sealed is left, unless the connection is blocked or closed.
static void send_sealed(TlsConnection *client) {
    Connection *connection = &client->stream.connection;
    if (!connection->is_blocked) {
        STREAM.send(connection);
    }
    connection->transport_bytes = outbox_bytes(&client->sealed);
}

// Tells a client that speaks no TLS so, in the clear.
static void refuse_plain_client(TlsConnection *client, Text request) {
    Connection *connection = &client->stream.connection;
    Error err;
    error_set(&err, ECSD_BAD_REQUEST, "this port takes TLS; connect with tls://HOST:PORT");
    session_refuse(&connection->session, request, &err);
    outbox_move(&client->sealed, &connection->session.outbox,
                outbox_bytes(&connection->session.outbox));
    connection_finish(connection);
}

static void open_records(TlsConnection *client, Text piece) {
    Connection *connection = &client->stream.connection;
    char record[RECORD_BYTES];
    size_t opened = 0;
    client->unread = piece;
    ERR_clear_error();
    for (size_t bytes; SSL_read_ex(client->ssl, record, sizeof record, &bytes); opened += bytes) {
        inbox_append(&connection->intake.inbox, (Text){record, bytes});
    }
    bool has_ended = SSL_get_error(client->ssl, 0) != SSL_ERROR_WANT_READ;
    client->unread = (Text){0};
    if (opened > 0) {
        connection_note_received(connection, opened);
    }
    if (has_ended) {
        connection_note_end(connection);
    }
    // The handshake's answer, or an alert.
    send_sealed(client);
}

// Reading no more than fits keeps the inbox within two records of the size that it was allowed.
static void lend_piece(uv_handle_t *handle, size_t suggested_bytes, uv_buf_t *buffer) {
    (void)suggested_bytes;
    static char piece[PIECE_BYTES];
    const Inbox *inbox = &((Connection *)handle->data)->intake.inbox;
    size_t room = inbox->capacity - inbox->end;
    *buffer = (uv_buf_t){.base = piece, .len = CLAMP(room, RECORD_BYTES, PIECE_BYTES)};
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer) {
    TlsConnection *client = stream->data;
    Connection *connection = stream->data;
    if (bytes < 0) {
        connection_note_end(connection);
    } else if (bytes > 0 && !connection->is_finishing) {
        Text piece = {buffer->base, (size_t)bytes};
        bool is_plain = !client->has_spoken && piece.data[0] != SSL3_RT_HANDSHAKE;
        client->has_spoken = true;
        (is_plain ? refuse_plain_client : open_records)(client, piece);
    }
}

static void update_reading(Connection *connection) {
    uv_stream_t *socket = &((StreamConnection *)connection)->socket.stream;
    if (connection->is_reading) {
        uv_read_start(socket, lend_piece, on_read);
    } else {
        uv_read_stop(socket);
    }
}

static bool seal_piece(TlsConnection *client) {
    Outbox *replies = &client->stream.connection.session.outbox;
    char record[RECORD_BYTES];
    while (outbox_bytes(&client->sealed) < PIECE_BYTES && outbox_sendable_bytes(replies) > 0) {
        size_t bytes = outbox_take(replies, record, sizeof record);
        if (!SSL_write_ex(client->ssl, record, bytes, &bytes)) {
            return false;
        }
    }
    return true;
}

static void send_replies(Connection *connection) {
    TlsConnection *client = (TlsConnection *)connection;
    for (size_t sent = 0; sent < TURN_SEND_BYTES; sent += PIECE_BYTES) {
        if (!seal_piece(client)) {
            connection_close(connection);
            return;
        }
        send_sealed(client);
        if (connection->is_blocked || outbox_sendable_bytes(&connection->session.outbox) == 0) {
            return;
        }
    }
}

// Without this a client could not tell the end from a cut.
static void announce_end(TlsConnection *client) {
    if (SSL_is_init_finished(client->ssl) && !(SSL_get_shutdown(client->ssl) & SSL_SENT_SHUTDOWN)) {
        SSL_shutdown(client->ssl);
        send_sealed(client);
    }
}

static void shut_down(Connection *connection) {
    announce_end((TlsConnection *)connection);
    STREAM.shut_down(connection);
}

static void close_socket(Connection *connection) {
    TlsConnection *client = (TlsConnection *)connection;
    if (outbox_bytes(&connection->session.outbox) == 0) {
        announce_end(client);
    }
    STREAM.close(connection);
    g_clear_pointer(&client->ssl, SSL_free);
    outbox_clear(&client->sealed);
}

static const Transport TLS_STREAM = {update_reading, send_replies, shut_down, close_socket};

void tls_stream_accept(uv_stream_t *listener, bool is_trusted) {
    Server *server = listener->loop->data;
    TlsConnection *client = g_new0(TlsConnection, 1);
    connection_open(&client->stream.connection, server, &TLS_STREAM, is_trusted);
    outbox_init(&client->sealed, &server->host.pool);
    client->stream.wire = &client->sealed;
    client->ssl = SSL_new(server->tls->context);
    check_allocated(client->ssl != NULL);
    BIO *bio = new_bio(client);
    SSL_set_bio(client->ssl, bio, bio);
    SSL_set_accept_state(client->ssl);
    stream_attach(&client->stream, listener, "tls");
}
