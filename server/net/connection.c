#include "server/net/connection.h"

#include "server/base/limits.h"
#include "server/net/transport.h"

#define STALL_MS 1000
// How long a connection that is ending may go without sending anything.
#define LINGER_MS 2000

static void set_ready(Connection *connection, bool is_ready) {
    if (is_ready && !connection->is_ready) {
        g_queue_push_tail_link(&connection->server->ready, &connection->ready_link);
        server_wake(connection->server);
    } else if (!is_ready && connection->is_ready) {
        g_queue_unlink(&connection->server->ready, &connection->ready_link);
    }
    connection->is_ready = is_ready;
}

static void wake(void *context) {
    Connection *connection = context;
    if (!connection->is_closed) {
        set_ready(connection, true);
    }
}

void connection_release(Connection *connection) {
    if (--connection->holders == 0) {
        g_queue_unlink(&connection->server->connections, &connection->link);
        session_close(&connection->session);
        inbox_destroy(&connection->intake.inbox);
        server_note_activity(connection->server);
        g_free(connection);
    }
}

static void on_deadline_closed(uv_handle_t *deadline) {
    connection_release(deadline->data);
}

void connection_close(Connection *connection) {
    if (connection->is_closed) {
        return;
    }
    connection->is_closed = true;
    set_ready(connection, false);
    connection->transport->close(connection);
    uv_close((uv_handle_t *)&connection->deadline, on_deadline_closed);
    session_abandon_replies(&connection->session);
    Inbox *inbox = &connection->intake.inbox;
    inbox_consume(inbox, inbox_pending(inbox).size);
    inbox_shrink(inbox);
}

static bool waits_for_disk(const Connection *connection) {
    const Outbox *outbox = &connection->session.outbox;
    return outbox_sendable_bytes(outbox) == 0 && outbox_bytes(outbox) > 0;
}

static void on_deadline(uv_timer_t *deadline) {
    Connection *connection = deadline->data;
    if (waits_for_disk(connection)) {
        uv_timer_start(deadline, on_deadline, LINGER_MS, 0);
    } else if (!connection->session.is_trusted || connection->has_ended ||
               connection->is_finishing) {
        connection_close(connection);
    }
}

void connection_await_token(Connection *connection) {
    uv_timer_start(&connection->deadline, on_deadline, LIMIT_GUEST_MS, 0);
}

static void linger(Connection *connection) {
    uv_update_time(&connection->server->loop);
    uv_timer_start(&connection->deadline, on_deadline, LINGER_MS, 0);
}

void connection_finish(Connection *connection) {
    if (!connection->is_closed && !connection->is_finishing) {
        connection->is_finishing = true;
        linger(connection);
        set_ready(connection, true);
    }
}

static void update_reading(Connection *connection) {
    Inbox *inbox = &connection->intake.inbox;
    if (connection->is_finishing) {
        // Closing with unread bytes would reset the connection, and lose the last replies.
        inbox->start = inbox->end = 0;
    }
    bool should_read = !connection->has_ended && !inbox_is_full(inbox);
    if (should_read != connection->is_reading) {
        connection->is_reading = should_read;
        connection->transport->update_reading(connection);
    }
}

void connection_note_received(Connection *connection, size_t bytes) {
    Inbox *inbox = &connection->intake.inbox;
    connection->server->host.counters.received_bytes += bytes;
    connection->needed_buffers |= inbox_extra_bytes(inbox) < 16 * inbox_pending(inbox).size;
    connection->last_progress_ms = uv_now(&connection->server->loop);
    update_reading(connection);
    set_ready(connection, true);
}

void connection_note_end(Connection *connection) {
    connection->has_ended = true;
    linger(connection);
    update_reading(connection);
    set_ready(connection, true);
}

void connection_note_sent(Connection *connection, size_t bytes) {
    connection->server->host.counters.sent_bytes += bytes;
    connection->last_progress_ms = uv_now(&connection->server->loop);
    if ((connection->has_ended || connection->is_finishing) && !connection->server->is_stopping) {
        linger(connection);
    }
}

void connection_note_writable(Connection *connection) {
    connection->is_blocked = false;
    set_ready(connection, true);
}

bool connection_check_room(const Connection *connection, Error *err) {
    return !connection->is_surplus ||
           FAIL(err, ECSD_LIMIT, "the daemon has its limit of %zu connections",
                connection->server->host.options.connection_limit);
}

void connection_run(Connection *connection) {
    Error err;
    if (connection->is_finishing) {
        if (session_can_resume(&connection->session)) {
            session_resume(&connection->session);
        }
    } else if (!connection_check_room(connection, &err)) {
        session_refuse(&connection->session, inbox_pending(&connection->intake.inbox), &err);
        connection_finish(connection);
    } else {
        connection->state = intake_run(&connection->intake, &connection->session);
        if (connection->state == INTAKE_BROKEN) {
            connection->server->host.counters.closed_for_framing++;
            connection_finish(connection);
        }
    }
}

void connection_end_turn(Connection *connection) {
    if (!connection->is_blocked) {
        connection->transport->send(connection);
    }
    set_ready(connection, false);
    if (connection->session.receipts.is_lost) {
        connection_close(connection);
    }
    if (connection->is_closed) {
        return;
    }
    update_reading(connection);
    Session *session = &connection->session;
    bool has_requests = !connection->is_finishing && connection->state != INTAKE_NEEDS_BYTES;
    bool has_replies = session_is_suspended(session) || outbox_bytes(&session->outbox) > 0 ||
                       connection->is_blocked || (session->has_news && !connection->is_finishing);
    if (has_requests || has_replies) {
        set_ready(connection, (!connection->is_blocked && !waits_for_disk(connection)) ||
                                  (has_requests && connection->state == INTAKE_NEEDS_TURN));
    } else if (connection->has_ended || connection->server->is_stopping) {
        connection_close(connection);
    } else if (connection->is_finishing && !connection->is_shut_down) {
        connection->is_shut_down = true;
        connection->transport->shut_down(connection);
    }
}

static void shrink_inbox(Connection *connection) {
    inbox_shrink(&connection->intake.inbox);
    if (!connection->is_closed) {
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
    // Past the budget there is no time to wait, and a client that trickles would never stall.
    bool has_stalled =
        uv_now(&connection->server->loop) - connection->last_progress_ms >= STALL_MS ||
        (connection->is_blocked && pool_is_overdrawn(&connection->server->host.pool));
    if (!has_stalled || connection->is_ready || connection->is_closed ||
        waits_for_disk(connection)) {
        return 0;
    }
    return outbox_bytes(&connection->session.outbox) +
           inbox_extra_bytes(&connection->intake.inbox) + connection->transport_bytes;
}

void connection_open(Connection *connection, Server *server, const Transport *transport,
                     bool is_trusted) {
    *connection = (Connection){
        .transport = transport,
        .server = server,
        .link.data = connection,
        .ready_link.data = connection,
        .last_progress_ms = uv_now(&server->loop),
        .holders = 2,
        .is_surplus = server->connections.length >= server->host.options.connection_limit,
    };
    uv_timer_init(&server->loop, &connection->deadline);
    connection->deadline.data = connection;
    g_queue_push_tail_link(&server->connections, &connection->link);
    session_open(&connection->session, &server->host, is_trusted && !connection->is_surplus);
    connection->session.wake = wake;
    connection->session.wake_context = connection;
    intake_init(&connection->intake, &server->host.pool);
}

void connection_start(Connection *connection) {
    Server *server = connection->server;
    if (server->connections.length > server->host.options.connection_limit + SURPLUS_CONNECTIONS) {
        connection_close(connection);
        return;
    }
    if (!connection->session.is_trusted) {
        connection_await_token(connection);
    }
    update_reading(connection);
}
