#include "server/net/http/websocket.h"

void websocket_update_reading(HttpClient *client) {
    // A piece is taken whole even if the inbox must grow, so stop early while requests are waiting.
    Connection *connection = &client->connection;
    bool is_ahead = connection->state != INTAKE_NEEDS_BYTES &&
                    inbox_pending(&connection->intake.inbox).size >= PIECE_BYTES;
    lws_rx_flow_control(client->socket, connection->is_reading && !is_ahead);
}

void websocket_send(HttpClient *client) {
    for (size_t sent = 0; sent < TURN_SEND_BYTES && client_can_write(client);) {
        size_t bytes =
            outbox_take(&client->connection.session.outbox, client_piece(client), PIECE_BYTES);
        if (bytes == 0) {
            break;
        }
        client_write(client, bytes, LWS_WRITE_BINARY);
        sent += bytes;
    }
    websocket_update_reading(client);
}

static bool close_with(const HttpClient *client, enum lws_close_status status, const char *reason) {
    lws_close_reason(client->socket, status, (unsigned char *)reason, strlen(reason));
    return false;
}

bool websocket_receive(HttpClient *client, Text bytes) {
    Connection *connection = &client->connection;
    if (!lws_frame_is_binary(client->socket)) {
        return close_with(client, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE,
                          "send MessagePack-RPC in binary messages; JSON goes to POST /rpc");
    }
    if (lws_remaining_packet_payload(client->socket) + bytes.size > LIMIT_FRAME_BYTES) {
        return close_with(client, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                          "a message has at most 1 GiB");
    }
    inbox_append(&connection->intake.inbox, bytes);
    connection_note_received(connection, bytes.size);
    websocket_update_reading(client);
    return true;
}

void websocket_shut_down(HttpClient *client) {
    close_with(client, LWS_CLOSE_STATUS_POLICY_VIOLATION, "the request was refused");
    lws_set_timeout(client->socket, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
}
