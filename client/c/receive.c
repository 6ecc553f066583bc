#include "client/c/receive.h"

#include <stdio.h>

#include "client/c/input.h"
#include "client/c/watch.h"
#include "proto/result.h"
#include "proto/rpc.h"

static bool receive_notification(EcsdClient *client) {
    EcsdValue value;
    if (!input_value(client, &value)) {
        return false;
    }
    char name[64];
    msgpack_object_str text = result_text(&value);
    snprintf(name, sizeof name, "%.*s", (int)text.size, text.ptr);
    if (!input_value(client, &value)) {
        return false;
    }
    if (!watch_notify(client, name, ecsd_at(&value, 0)) && client->on_notification) {
        client->on_notification(client->notification_context, name, ecsd_at(&value, 0));
    }
    return client->socket >= 0;
}

void receive_decode_error(const EcsdValue *error, EcsdError *err) {
    msgpack_object_str code = result_text(ecsd_at(error, 0));
    msgpack_object_str message = result_text(ecsd_at(error, 1));
    if (!ecsd_code_find(code.ptr, code.size, &err->code) || err->code == ECSD_OK) {
        err->code = ECSD_BAD_REQUEST;
    }
    snprintf(err->message, sizeof err->message, "%.*s", (int)message.size, message.ptr);
}

// Reads [code, message, details?] and the nil result after it.
static bool read_error(EcsdClient *client, EcsdError *err) {
    EcsdValue error;
    if (!input_value(client, &error)) {
        return false;
    }
    receive_decode_error(&error, err);
    return input_value(client, NULL);
}

static bool receive_refusal(EcsdClient *client, const Pending *pending) {
    EcsdError err = {.request = client->place};
    if (!read_error(client, &err)) {
        return false;
    }
    if (!pending) {
        return client_break(client, "the daemon ended the connection: %s", err.message);
    }
    client_fail(client, err.code, "%s", err.message);
    if (pending->callback) {
        pending->callback(pending->target, NULL, &err);
    }
    return true;
}

static bool receive_response(EcsdClient *client) {
    Awaited *awaited = &client->awaited;
    uint64_t msgid;
    bool succeeded;
    if (!input_header(client, HEADER_UINT, &msgid) || !input_nil(client, &succeeded)) {
        return false;
    }
    // The daemon cannot name a request whose framing it refused.
    if (msgid != awaited->oldest_msgid || msgid == awaited->next_msgid) {
        return succeeded ? client_reject(client, "a reply to no request")
                         : receive_refusal(client, NULL);
    }
    const Pending *pending = &awaited->entries[awaited->oldest_msgid++ & (awaited->capacity - 1)];
    client->place = pending->place;
    if (!succeeded) {
        return receive_refusal(client, pending);
    }
    return pending->read ? pending->read(client, pending) : input_value(client, NULL);
}

static bool dispatch(EcsdClient *client) {
    uint64_t size, kind;
    if (!input_header(client, HEADER_LIST, &size) || !input_header(client, HEADER_UINT, &kind)) {
        return false;
    }
    if (kind == RPC_RESPONSE && size == 4) {
        return receive_response(client);
    }
    if (kind == RPC_NOTIFICATION && size == 3) {
        return receive_notification(client);
    }
    return client_reject(client, "neither a reply nor a notification");
}

__attribute__((flatten)) bool receive_message(EcsdClient *client) {
    msgpack_zone_clear(client->input.zone);
    client->input.zone_has_columns = false;
    client->receiving = true;
    bool connected = dispatch(client);
    client->receiving = false;
    return connected;
}

void ecsd_on_notification(EcsdClient *client, EcsdOnNotification *callback, void *context) {
    client->on_notification = callback;
    client->notification_context = context;
}
