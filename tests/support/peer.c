#include "tests/support/peer.h"

#include <criterion/criterion.h>

#include "proto/frame.h"
#include "server/base/limits.h"

static uint64_t stepping_clock_ns(void) {
    static uint64_t now_ns;
    return now_ns += 100000;
}

void test_host_init(Host *host, size_t memory_limit_bytes) {
    host_init(host, &(HostOptions){.memory_limit_bytes = memory_limit_bytes,
                                   .connection_limit = LIMIT_CONNECTIONS,
                                   .token = TEXT(TEST_TOKEN),
                                   .clock_ns = stepping_clock_ns});
}

void peer_open(Peer *peer, Host *host) {
    peer->received = g_byte_array_new();
    cr_assert(msgpack_zone_init(&peer->zone, MSGPACK_ZONE_CHUNK_SIZE));
    session_open(&peer->session, host, true);
}

void peer_close(Peer *peer) {
    session_close(&peer->session);
    msgpack_zone_destroy(&peer->zone);
    g_byte_array_unref(peer->received);
}

void peer_send(Peer *peer, const char *method, Text params) {
    Writer request = writer_new();
    rpc_begin_request(&request, 1, method);
    pack_encoded(&request, params);
    Text frame = writer_text(&request);
    FrameScanner scanner;
    frame_scanner_reset(&scanner);
    FrameLimits limits = {LIMIT_FRAME_BYTES, LIMIT_FRAME_VALUES};
    cr_assert_eq(frame_scan(&scanner, frame.data, frame.size, &limits), FRAME_COMPLETE);
    cr_assert_eq(scanner.bytes, frame.size);
    g_byte_array_set_size(peer->received, 0);
    msgpack_zone_clear(&peer->zone);
    cr_assert(session_receive(&peer->session, frame, scanner.values));
    // Freed before the reply is read, so that ASan catches whatever still points into it.
    writer_free(&request);
}

bool peer_read(Peer *peer, size_t most_bytes) {
    Outbox *outbox = &peer->session.outbox;
    while (most_bytes > 0 && (outbox_bytes(outbox) > 0 || session_is_suspended(&peer->session))) {
        size_t count = 0;
        const Segment *segments = outbox_segments(outbox, &count);
        if (count == 0) {
            session_resume(&peer->session);
            continue;
        }
        size_t bytes = MIN(most_bytes, segments->bytes);
        g_byte_array_append(peer->received, (const guint8 *)segments->data, (guint)bytes);
        outbox_consume(outbox, bytes);
        most_bytes -= bytes;
    }
    return outbox_bytes(outbox) == 0 && !session_is_suspended(&peer->session);
}

static const Message *unpack_parts(Peer *peer, size_t *offset) {
    Message message;
    cr_assert(msgpack_unpack((const char *)peer->received->data, peer->received->len, offset,
                             &peer->zone, &message) > 0,
              "the reply is cut short");
    cr_assert_eq(message.type, MSGPACK_OBJECT_ARRAY);
    return message.via.array.ptr;
}

Response peer_receive(Peer *peer) {
    peer_read(peer, SIZE_MAX);
    GArray *notifications = g_array_new(false, false, sizeof(Message));
    size_t offset = 0;
    const Message *parts = unpack_parts(peer, &offset);
    for (; parts[0].via.u64 == RPC_NOTIFICATION; parts = unpack_parts(peer, &offset)) {
        g_array_append_vals(notifications, parts[2].via.array.ptr, 1);
    }
    Response response = {.result = parts[3], .notifications.count = notifications->len};
    void *items = g_array_free(notifications, false);
    msgpack_zone_push_finalizer(&peer->zone, g_free, items);
    response.notifications.items = items;
    if (parts[2].type != MSGPACK_OBJECT_NIL) {
        const Message *error = parts[2].via.array.ptr;
        cr_assert(ecsd_code_find(error[0].via.str.ptr, error[0].via.str.size, &response.code));
        g_snprintf(response.message, sizeof response.message, "%.*s", (int)error[1].via.str.size,
                   error[1].via.str.ptr);
    }
    return response;
}

Response peer_call(Peer *peer, const char *method, Text params) {
    peer_send(peer, method, params);
    return peer_receive(peer);
}

const Message *entry_find(const Message *map, const char *key) {
    Map entries = {0};
    message_map(map, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        Text name;
        if (message_text(&entries.entries[i].key, &name) && text_equal(name, text_from(key))) {
            return &entries.entries[i].val;
        }
    }
    return NULL;
}

const Message *entry_get(const Message *map, const char *key) {
    const Message *value = entry_find(map, key);
    if (value == NULL) {
        cr_assert_fail("the reply has no '%s'", key);
        abort();
    }
    return value;
}

uint64_t entry_number(const Message *map, const char *key) {
    uint64_t number = 0;
    cr_assert(message_unsigned(entry_get(map, key), &number), "'%s' is no number", key);
    return number;
}

Text entry_text(const Message *map, const char *key) {
    Text text = {0};
    cr_assert(message_text(entry_get(map, key), &text), "'%s' is no text", key);
    return text;
}

List entry_list(const Message *map, const char *key) {
    List list = {0};
    cr_assert(message_list(entry_get(map, key), &list), "'%s' is no list", key);
    return list;
}
