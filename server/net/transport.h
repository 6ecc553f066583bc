// A Transport carries a connection's bytes: it fills the inbox and empties the outbox, and tells
// the connection what happened. Turns, budgets, deadlines and stopping are the connection's, and so
// are the same for all. A transport's own struct starts with its Connection, and is freed with it.
#ifndef ECSD_NET_TRANSPORT_H
#define ECSD_NET_TRANSPORT_H

#include "server/net/connection.h"
#include "server/net/intake.h"

// About the most that one connection sends in a turn.
#define TURN_SEND_BYTES ((size_t)4 << 20)

typedef struct Transport {
    // Starts or stops reading, as `is_reading` says.
    void (*update_reading)(Connection *connection);
    // Sends what the socket takes now, and sets `is_blocked` if it must wait for the client.
    void (*send)(Connection *connection);
    // Tells the client that nothing more will come.
    void (*shut_down)(Connection *connection);
    // Frees its buffers, and never looks at the inbox or the outbox again.
    void (*close)(Connection *connection);
} Transport;

struct Connection {
    const Transport *transport;
    Server *server;
    GList link, ready_link;
    uv_timer_t deadline;
    Session session;
    Intake intake;
    IntakeState state;
    size_t transport_bytes;    // of a request or a reply, in the transport's own buffers
    uint64_t last_progress_ms; // when bytes last moved
    int holders;               // the timer and the socket
    bool is_ready, is_reading;
    bool is_blocked;     // until connection_note_writable
    bool needed_buffers; // since the last tidying
    bool is_surplus;     // beyond the limit: it gets one error
    bool has_ended;      // the client will send no more
    bool is_finishing;   // we will run no more
    bool is_shut_down, is_closed;
};

// After connection_open the transport attaches its socket, and then starts or closes the
// connection. It calls connection_release once the socket is gone.
void connection_open(Connection *connection, Server *server, const Transport *transport,
                     bool is_trusted);
void connection_start(Connection *connection);
void connection_release(Connection *connection);

// Fails with `limit` for a connection beyond the limit.
bool connection_check_room(const Connection *connection, Error *err);

// Closes the connection unless it is trusted within the time that a guest has.
void connection_await_token(Connection *connection);

// What a transport reports while the connection is not closed. At the end of input, after a reset
// too, the requests that arrived whole are still run.
void connection_note_received(Connection *connection, size_t bytes);
void connection_note_end(Connection *connection);
void connection_note_sent(Connection *connection, size_t bytes);
void connection_note_writable(Connection *connection);

#endif
