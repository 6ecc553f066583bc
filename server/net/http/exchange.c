#include "server/net/http/exchange.h"

#include "server/base/check.h"
#include "server/net/http/client.h"
#include "server/net/http/json_rpc.h"

// Upper estimates of what translating takes: for each value, its nodes in the parsers' trees; for
// each byte, its copies and its digits.
#define TRANSLATION_VALUE_BYTES 128
#define TRANSLATION_BYTE_FACTOR 8

static Text buffered(const Exchange *exchange) {
    return (Text){exchange->buffer->str, exchange->buffer->len};
}

// Counts the exchange's buffers against the budget.
static void account(HttpClient *client) {
    const Exchange *exchange = &client->exchange;
    Connection *connection = &client->connection;
    pool_refund(&connection->server->host.pool, connection->transport_bytes);
    connection->transport_bytes = (exchange->buffer != NULL ? exchange->buffer->len : 0) +
                                  (exchange->body != NULL ? g_bytes_get_size(exchange->body) : 0);
    pool_charge(&connection->server->host.pool, connection->transport_bytes);
}

static void empty_buffer(Exchange *exchange) {
    if (exchange->buffer != NULL) {
        g_string_free(exchange->buffer, true);
    }
    exchange->buffer = g_string_new(NULL);
}

// A connection that is ready is never the one that the budget closes to make room.
static bool admit(HttpClient *client, size_t bytes, Error *err) {
    session_wake(&client->connection.session);
    return pool_admit(&client->connection.server->host.pool, DEMAND_SCRATCH, bytes, err);
}

void exchange_begin(HttpClient *client, bool has_body, bool is_head) {
    client->exchange.has_unread_body = has_body;
    client->exchange.is_head = is_head;
    if (!has_body) {
        // libwebsockets would time out waiting for one, and would spin on a pipelined request.
        lws_set_timeout(client->socket, NO_PENDING_TIMEOUT, 0);
        lws_rx_flow_control(client->socket, false);
    }
}

void exchange_clear(HttpClient *client) {
    Exchange *exchange = &client->exchange;
    if (exchange->state != NULL) {
        exchange->translation->free(exchange->state);
    }
    if (exchange->buffer != NULL) {
        g_string_free(exchange->buffer, true);
    }
    g_bytes_unref(exchange->body);
    g_free(exchange->origin);
    *exchange = (Exchange){0};
    client->connection.session.speaks_json = false;
    account(client);
}

// Copies the part of `whole` from `offset` that fits.
static size_t copy_part(char *to, size_t room, Text whole, size_t offset) {
    size_t bytes = MIN(room, whole.size - MIN(offset, whole.size));
    if (bytes > 0) {
        memcpy(to, whole.data + offset, bytes);
    }
    return bytes;
}

// Returns whether all of the response has gone.
static bool write_response(HttpClient *client) {
    Exchange *exchange = &client->exchange;
    for (size_t sent = 0; sent < TURN_SEND_BYTES && client_can_write(client);) {
        Text head = buffered(exchange);
        Text body = {g_bytes_get_data(exchange->body, NULL),
                     exchange->is_head ? 0 : g_bytes_get_size(exchange->body)};
        char *piece = client_piece(client);
        size_t bytes = copy_part(piece, PIECE_BYTES, head, exchange->sent_bytes);
        bytes += copy_part(piece + bytes, PIECE_BYTES - bytes, body,
                           exchange->sent_bytes + bytes - head.size);
        if (bytes == 0) {
            return true;
        }
        exchange->sent_bytes += bytes;
        sent += bytes;
        client_write(client, bytes, LWS_WRITE_HTTP);
    }
    if (client_can_write(client)) {
        client->connection.is_blocked = true;
        lws_callback_on_writable(client->socket);
    }
    return false;
}

void exchange_respond(HttpClient *client, Response response) {
    Exchange *exchange = &client->exchange;
    exchange->stage = EXCHANGE_RESPONDING;
    exchange->body = response.body;
    exchange->is_last |= exchange->has_unread_body || client->connection.is_finishing;
    empty_buffer(exchange);
    GString *head = exchange->buffer;
    g_string_printf(head, "HTTP/1.1 %u %s\r\n%s", response.status,
                    response.status < HTTP_STATUS_BAD_REQUEST ? "OK" : "Refused", response.headers);
    if (response.status != HTTP_STATUS_NO_CONTENT) {
        g_string_append_printf(head, "Content-Type: %s\r\nContent-Length: %zu\r\n", response.type,
                               g_bytes_get_size(response.body));
    }
    if (exchange->origin != NULL) {
        g_string_append_printf(head, "Access-Control-Allow-Origin: %s\r\n", exchange->origin);
    }
    g_string_append(head, exchange->is_last ? "Connection: close\r\n" : "");
    g_string_append(head, "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n");
    account(client);
    session_wake(&client->connection.session);
}

bool exchange_refuse(HttpClient *client, unsigned status, const char *headers, const Error *err) {
    client->exchange.is_last = true;
    client->connection.session.host->counters.errors++;
    exchange_respond(client, (Response){status, JSON_RPC.type, headers, json_rpc_refusal(err)});
    // A refused upgrade closes before the next turn.
    write_response(client);
    return false;
}

void exchange_run(HttpClient *client, const Translation *translation) {
    Exchange *exchange = &client->exchange;
    Connection *connection = &client->connection;
    msgpack_sbuffer requests = {0};
    exchange->stage = EXCHANGE_RUNNING;
    exchange->translation = translation;
    exchange->state = translation->ask(exchange->buffer != NULL ? buffered(exchange) : TEXT(""),
                                       &(msgpack_packer){&requests, msgpack_sbuffer_write});
    inbox_append(&connection->intake.inbox, (Text){requests.data, requests.size});
    msgpack_sbuffer_destroy(&requests);
    empty_buffer(exchange);
    account(client);
    connection->session.speaks_json = true;
    connection_note_received(connection, 0);
}

void exchange_await_json(HttpClient *client, bool client_awaits_leave) {
    client->exchange.stage = EXCHANGE_RECEIVING;
    empty_buffer(&client->exchange);
    if (client_awaits_leave) {
        Text leave = TEXT("HTTP/1.1 100 Continue\r\n\r\n");
        client_write(client, copy_part(client_piece(client), PIECE_BYTES, leave, 0),
                     LWS_WRITE_HTTP);
    }
}

void exchange_receive(HttpClient *client, Text bytes) {
    Exchange *exchange = &client->exchange;
    Error err;
    if (exchange->stage != EXCHANGE_RECEIVING) {
        return;
    }
    connection_note_received(&client->connection, bytes.size);
    if (admit(client, exchange->buffer->len + bytes.size, &err)) {
        g_string_append_len(exchange->buffer, bytes.data, (gssize)bytes.size);
        account(client);
    } else {
        exchange_refuse(client, HTTP_STATUS_SERVICE_UNAVAILABLE, "", &err);
    }
}

static size_t json_translation_bytes(Text json) {
    size_t values = 0;
    for (size_t i = 0; i < json.size; i++) {
        values += json.data[i] == ',' || json.data[i] == '[' || json.data[i] == ':';
    }
    return values * TRANSLATION_VALUE_BYTES + json.size * TRANSLATION_BYTE_FACTOR;
}

bool exchange_end_body(HttpClient *client) {
    Exchange *exchange = &client->exchange;
    bool was_expected = exchange->has_unread_body || exchange->stage == EXCHANGE_RECEIVING;
    Error err;
    exchange->has_unread_body = false;
    if (exchange->stage != EXCHANGE_RECEIVING) {
        // libwebsockets cannot take a request that is pipelined behind a body. It reports the end
        // of that body again instead, without end.
        return was_expected;
    }
    if (admit(client, json_translation_bytes(buffered(exchange)), &err)) {
        exchange_run(client, &JSON_RPC);
    } else {
        exchange_refuse(client, HTTP_STATUS_SERVICE_UNAVAILABLE, "", &err);
    }
    return true;
}

// Returns whether the last reply has come.
static bool collect_replies(HttpClient *client) {
    Exchange *exchange = &client->exchange;
    Connection *connection = &client->connection;
    Session *session = &connection->session;
    for (size_t bytes;
         (bytes = outbox_take(&session->outbox, client_piece(client), PIECE_BYTES));) {
        size_t total = exchange->buffer->len + bytes;
        exchange->is_too_large = exchange->is_too_large || total > LIMIT_JSON_BYTES ||
                                 !admit(client, total, &(Error){0});
        if (!exchange->is_too_large) {
            g_string_append_len(exchange->buffer, client_piece(client), (gssize)bytes);
        }
    }
    account(client);
    return (connection->is_finishing || inbox_pending(&connection->intake.inbox).size == 0) &&
           !session_is_suspended(session) && outbox_bytes(&session->outbox) == 0;
}

static size_t reply_translation_bytes(Text replies) {
    const FrameLimits unlimited = {UINT64_MAX, UINT64_MAX};
    FrameScanner scanner;
    size_t values = 0;
    for (size_t offset = 0; offset < replies.size; offset += scanner.bytes) {
        frame_scanner_reset(&scanner);
        CHECK(frame_scan(&scanner, replies.data + offset, replies.size - offset, &unlimited) ==
              FRAME_COMPLETE);
        values += scanner.values;
    }
    return values * sizeof(Message) + replies.size * TRANSLATION_BYTE_FACTOR;
}

static void answer(HttpClient *client) {
    Exchange *exchange = &client->exchange;
    Text packed = buffered(exchange);
    Error err;
    if (exchange->is_too_large || !admit(client, reply_translation_bytes(packed), &err)) {
        error_set(&err, ECSD_LIMIT,
                  "the request ran, but its result is too large to send as JSON; ask for less with "
                  "'limit' and 'offset', or use MessagePack");
        exchange_refuse(client, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, "", &err);
        return;
    }
    g_autoptr(GArray) replies = g_array_new(false, false, sizeof(Message));
    msgpack_zone zone;
    check_allocated(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
    for (size_t offset = 0; offset < packed.size;) {
        Message reply;
        check_allocated(msgpack_unpack(packed.data, packed.size, &offset, &zone, &reply) > 0);
        g_array_append_val(replies, reply);
    }
    GBytes *body = exchange->translation->answer(
        exchange->state, (Replies){(const Message *)replies->data, replies->len});
    msgpack_zone_destroy(&zone);
    unsigned status = g_bytes_get_size(body) > 0 ? HTTP_STATUS_OK : HTTP_STATUS_NO_CONTENT;
    exchange_respond(client, (Response){status, exchange->translation->type, "", body});
}

static void complete(HttpClient *client) {
    Connection *connection = &client->connection;
    if (client->exchange.has_unread_body) {
        // Closing now would reset the connection, and the client might never see the refusal.
        connection_finish(connection);
    } else if (client->exchange.is_last || lws_http_transaction_completed(client->socket) != 0) {
        connection_close(connection);
    } else {
        exchange_clear(client);
        session_authorize(&connection->session, NULL);
        connection_await_token(connection);
        lws_rx_flow_control(client->socket, true);
    }
}

void exchange_send(HttpClient *client) {
    const Exchange *exchange = &client->exchange;
    if (exchange->stage == EXCHANGE_RUNNING && collect_replies(client)) {
        answer(client);
    }
    if (exchange->stage == EXCHANGE_RESPONDING && write_response(client)) {
        complete(client);
    }
}
