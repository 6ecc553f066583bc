#include "server/net/connection.h"

#include "server/base/limits.h"
#include "server/net/intake.h"

#define MOST_WRITE_BUFFERS 256
#define STALL_MS 1000
// How long a connection that is ending may go without sending anything.
#define LINGER_MS 2000

struct Connection {
    Stream socket; // its `data`, and the timer's, is the connection
    uv_timer_t deadline;
    uv_write_t write;
    uv_shutdown_t shutdown;
    Server *server;
    GList link, ready_link;
    Session session;
    Intake intake;
    IntakeState state;
    size_t writing_bytes;      // handed to libuv, which waits for the client to read
    uint64_t last_progress_ms; // when bytes last moved
    int open_handles;
    bool is_ready, is_reading;
    bool needed_buffers; // since the last tidying
    bool is_surplus;     // beyond the limit: it gets one error
    bool has_ended;      // the client will send no more
    bool is_finishing;   // we will run no more
    bool is_shut_down;
};

static bool is_closed(const Connection *connection) {
    return uv_is_closing(&connection->socket.handle);
}

static void set_ready(Connection *connection, bool is_ready) {
    if (is_ready && !connection->is_ready) {
        g_queue_push_tail_link(&connection->server->ready, &connection->ready_link);
        server_wake(connection->server);
    } else if (!is_ready && connection->is_ready) {
        g_queue_unlink(&connection->server->ready, &connection->ready_link);
    }
    connection->is_ready = is_ready;
}

static void on_closed(uv_handle_t *handle) {
    Connection *connection = handle->data;
    if (--connection->open_handles == 0) {
        g_queue_unlink(&connection->server->connections, &connection->link);
        session_close(&connection->session);
        inbox_destroy(&connection->intake.inbox);
        server_note_activity(connection->server);
        g_free(connection);
    }
}

void connection_close(Connection *connection) {
    if (is_closed(connection)) {
        return;
    }
    set_ready(connection, false);
    // libuv closes the descriptor at once, so a write in flight reads its buffers no more.
    uv_close(&connection->socket.handle, on_closed);
    uv_close((uv_handle_t *)&connection->deadline, on_closed);
    session_abandon_replies(&connection->session);
    Inbox *inbox = &connection->intake.inbox;
    inbox_consume(inbox, inbox_pending(inbox).size);
    inbox_shrink(inbox);
}

static void on_deadline(uv_timer_t *deadline) {
    Connection *connection = deadline->data;
    if (!connection->session.is_trusted || connection->has_ended || connection->is_finishing) {
        connection_close(connection);
    }
}

static void linger(Connection *connection) {
    uv_update_time(&connection->server->loop);
    uv_timer_start(&connection->deadline, on_deadline, LINGER_MS, 0);
}

void connection_finish(Connection *connection) {
    if (!is_closed(connection) && !connection->is_finishing) {
        connection->is_finishing = true;
        linger(connection);
        set_ready(connection, true);
    }
}

static void lend_inbox(uv_handle_t *handle, size_t suggested_bytes, uv_buf_t *buffer) {
    (void)suggested_bytes;
    Inbox *inbox = &((Connection *)handle->data)->intake.inbox;
    *buffer = (uv_buf_t){.base = inbox->data + inbox->end, .len = inbox->capacity - inbox->end};
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer);

static void update_reading(Connection *connection) {
    Inbox *inbox = &connection->intake.inbox;
    if (connection->is_finishing) {
        // Closing with unread bytes would reset the connection, and lose the last replies.
        inbox->start = inbox->end = 0;
    }
    bool should_read = !connection->has_ended && !inbox_is_full(inbox);
    if (should_read && !connection->is_reading) {
        uv_read_start(&connection->socket.stream, lend_inbox, on_read);
    } else if (!should_read && connection->is_reading) {
        uv_read_stop(&connection->socket.stream);
    }
    connection->is_reading = should_read;
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer) {
    (void)buffer;
    Connection *connection = stream->data;
    if (bytes < 0) {
        // After a reset too, the requests that arrived whole are run.
        connection->has_ended = true;
        linger(connection);
    } else {
        connection->intake.inbox.end += (size_t)bytes;
        connection->server->host.counters.received_bytes += (size_t)bytes;
        connection->needed_buffers |= inbox_extra_bytes(&connection->intake.inbox) <
                                      16 * inbox_pending(&connection->intake.inbox).size;
        connection->last_progress_ms = uv_now(stream->loop);
    }
    update_reading(connection);
    set_ready(connection, true);
}

static void note_sent(Connection *connection, size_t bytes) {
    outbox_consume(&connection->session.outbox, bytes);
    connection->server->host.counters.sent_bytes += bytes;
    connection->last_progress_ms = uv_now(&connection->server->loop);
    if ((connection->has_ended || connection->is_finishing) && !connection->server->is_stopping) {
        linger(connection);
    }
}

static void on_written(uv_write_t *write, int status) {
    Connection *connection = write->handle->data;
    if (status < 0 || is_closed(connection)) {
        connection_close(connection);
        return;
    }
    note_sent(connection, connection->writing_bytes);
    connection->writing_bytes = 0;
    set_ready(connection, true);
}

// Returns how many buffers it filled, with whole segments that have about `most_bytes`.
static unsigned gather_buffers(Outbox *outbox, size_t most_bytes, uv_buf_t *buffers,
                               size_t *bytes) {
    size_t available = 0;
    const Segment *segments = outbox_segments(outbox, &available);
    unsigned count = 0;
    for (*bytes = 0; count < MIN(available, MOST_WRITE_BUFFERS) && *bytes < most_bytes; count++) {
        buffers[count] = (uv_buf_t){.base = (char *)segments[count].data,
                                    .len = MIN(segments[count].bytes, most_bytes)};
        *bytes += buffers[count].len;
        most_bytes = buffers[count].len < segments[count].bytes ? 0 : most_bytes;
    }
    return count;
}

// Writes what the socket takes now. If it is full, leaves libuv a small write to wait with.
static void send_replies(Connection *connection) {
    Outbox *outbox = &connection->session.outbox;
    uv_stream_t *stream = &connection->socket.stream;
    if (connection->writing_bytes > 0 || outbox_bytes(outbox) == 0) {
        return;
    }
    uv_buf_t buffers[MOST_WRITE_BUFFERS];
    size_t bytes = 0;
    int sent = uv_try_write(stream, buffers, gather_buffers(outbox, 4 * MIB, buffers, &bytes));
    if (sent > 0) {
        note_sent(connection, (size_t)sent);
    }
    if (sent >= 0 && (size_t)sent == bytes) {
        return;
    }
    unsigned count = gather_buffers(outbox, 64 * KIB, buffers, &connection->writing_bytes);
    if ((sent < 0 && sent != UV_EAGAIN) ||
        uv_write(&connection->write, stream, buffers, count, on_written) < 0) {
        connection_close(connection);
    }
}

static void refuse_surplus(Connection *connection) {
    Error err;
    error_set(&err, ECSD_LIMIT, "the daemon has its limit of %zu connections",
              connection->server->host.options.connection_limit);
    session_refuse(&connection->session, inbox_pending(&connection->intake.inbox), &err);
    connection_finish(connection);
}

void connection_run(Connection *connection) {
    if (connection->is_finishing) {
        if (session_can_resume(&connection->session)) {
            session_resume(&connection->session);
        }
    } else if (connection->is_surplus) {
        refuse_surplus(connection);
    } else {
        connection->state = intake_run(&connection->intake, &connection->session);
        if (connection->state == INTAKE_BROKEN) {
            connection->server->host.counters.closed_for_framing++;
            connection_finish(connection);
        }
    }
}

static void on_shut_down(uv_shutdown_t *shutdown, int status) {
    if (status < 0) {
        connection_close(shutdown->handle->data);
    }
}

void connection_end_turn(Connection *connection) {
    set_ready(connection, false);
    send_replies(connection);
    if (is_closed(connection)) {
        return;
    }
    update_reading(connection);
    Session *session = &connection->session;
    bool has_requests = !connection->is_finishing && connection->state != INTAKE_NEEDS_BYTES;
    if (has_requests || session_is_suspended(session) || outbox_bytes(&session->outbox) > 0) {
        set_ready(connection, connection->writing_bytes == 0 ||
                                  (has_requests && connection->state == INTAKE_NEEDS_TURN));
    } else if (connection->has_ended || connection->server->is_stopping) {
        connection_close(connection);
    } else if (connection->is_finishing && !connection->is_shut_down) {
        connection->is_shut_down = true;
        uv_shutdown(&connection->shutdown, &connection->socket.stream, on_shut_down);
    }
}

static void shrink_inbox(Connection *connection) {
    inbox_shrink(&connection->intake.inbox);
    if (!is_closed(connection)) {
        update_reading(connection);
    }
}

void connection_tidy(Connection *connection) {
    if (!connection->needed_buffers) {
        shrink_inbox(connection);
    }
    connection->needed_buffers = false;
}

size_t connection_give_back(Connection *connection) {
    shrink_inbox(connection);
    bool has_stalled = uv_now(&connection->server->loop) - connection->last_progress_ms >= STALL_MS;
    if (!has_stalled || connection->is_ready || is_closed(connection)) {
        return 0;
    }
    return outbox_bytes(&connection->session.outbox) + inbox_extra_bytes(&connection->intake.inbox);
}

void connection_accept(Server *server, uv_stream_t *listener, bool is_trusted) {
    Connection *connection = g_new0(Connection, 1);
    size_t limit = server->host.options.connection_limit;
    connection->server = server;
    connection->is_surplus = server->connections.length >= limit;
    connection->last_progress_ms = uv_now(&server->loop);
    if (listener->type == UV_TCP) {
        uv_tcp_init(&server->loop, &connection->socket.tcp);
        uv_tcp_nodelay(&connection->socket.tcp, true);
    } else {
        uv_pipe_init(&server->loop, &connection->socket.pipe, false);
    }
    uv_timer_init(&server->loop, &connection->deadline);
    connection->open_handles = 2;
    connection->socket.handle.data = connection->deadline.data = connection;
    connection->link.data = connection->ready_link.data = connection;
    g_queue_push_tail_link(&server->connections, &connection->link);
    session_open(&connection->session, &server->host, is_trusted && !connection->is_surplus);
    intake_init(&connection->intake, &server->host.pool);
    if (uv_accept(listener, &connection->socket.stream) < 0 ||
        server->connections.length > limit + SURPLUS_CONNECTIONS) {
        connection_close(connection);
        return;
    }
    if (!connection->session.is_trusted) {
        uv_timer_start(&connection->deadline, on_deadline, LIMIT_GUEST_MS, 0);
    }
    update_reading(connection);
}
