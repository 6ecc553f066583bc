#include "tests/fuzz/rig.h"

#include "proto/json.h"
#include "server/base/check.h"
#include "server/base/limits.h"
#include "server/base/message_edit.h"
#include "tests/fuzz/seeds.h"

// Small, so that an input is quick however much it asks for, and so that refusals are common.
#define BUDGET_BYTES (8 * MIB)
#define MOST_TURNS 64
#define MOST_REPLY_BYTES (16 * MIB)

// Each read is half a turn later, so a long command soon yields, and always at the same point.
static uint64_t now_ns;

static uint64_t stepping_clock_ns(void) {
    return now_ns += TURN_NS / 2;
}

static void open_empty(Rig *rig) {
    now_ns = 0;
    host_init(&rig->host, &(HostOptions){.memory_limit_bytes = BUDGET_BYTES,
                                         .connection_limit = LIMIT_CONNECTIONS,
                                         .token = TEXT("sesame"),
                                         .clock_ns = stepping_clock_ns});
    session_open(&rig->session, &rig->host, true);
    intake_init(&rig->intake, &rig->host.pool);
    CHECK(msgpack_zone_init(&rig->zone, MSGPACK_ZONE_CHUNK_SIZE));
}

static GBytes *sample;

static void build_sample(List calls) {
    Rig rig;
    open_empty(&rig);
    for (size_t i = 0; i < calls.count; i++) {
        rig_run_seed(&rig, &calls.items[i]);
    }
    Text file = rig_download(&rig, "save");
    sample = g_bytes_new(file.data, file.size);
    rig_close(&rig);
}

void rig_open(Rig *rig) {
    if (sample == NULL) {
        seeds_each_script("world.jsonl", build_sample);
    }
    open_empty(rig);
    Text file = {g_bytes_get_data(sample, NULL), g_bytes_get_size(sample)};
    CHECK(rig_call(rig, "load", "{'data': '%'}", file) != NULL);
}

void rig_close(Rig *rig) {
    msgpack_zone_destroy(&rig->zone);
    inbox_destroy(&rig->intake.inbox);
    session_close(&rig->session);
    host_destroy(&rig->host);
}

static void take_replies(Rig *rig, GByteArray *received) {
    Outbox *outbox = &rig->session.outbox;
    guint start = received->len;
    size_t bytes = MIN(outbox_sendable_bytes(outbox), MOST_REPLY_BYTES);
    g_byte_array_set_size(received, start + bytes);
    if (bytes > 0) {
        outbox_take(outbox, (char *)received->data + start, bytes);
    }
}

// Returns whether the daemon had said all that it had to say.
static bool converse(Rig *rig, Text bytes, GByteArray *received) {
    // In two pieces, so that the scanner has to resume somewhere.
    size_t cut = bytes.size / 3;
    Text pieces[] = {{bytes.data, cut}, {bytes.data + cut, bytes.size - cut}};
    size_t sent = 0;
    IntakeState state = INTAKE_NEEDS_BYTES;
    for (int turn = 0; turn < MOST_TURNS && received->len < MOST_REPLY_BYTES; turn++) {
        if (state == INTAKE_BROKEN || (state == INTAKE_NEEDS_BYTES && sent == 2)) {
            return outbox_bytes(&rig->session.outbox) == 0;
        }
        if (state == INTAKE_NEEDS_BYTES) {
            inbox_append(&rig->intake.inbox, pieces[sent++]);
        }
        state = intake_run(&rig->intake, &rig->session);
        take_replies(rig, received);
    }
    return false;
}

// As a client that has had enough does.
static void reconnect(Rig *rig) {
    bool speaks_json = rig->session.speaks_json;
    inbox_destroy(&rig->intake.inbox);
    session_close(&rig->session);
    session_open(&rig->session, &rig->host, true);
    rig->session.speaks_json = speaks_json;
    intake_init(&rig->intake, &rig->host.pool);
}

static void *keep(Rig *rig, void *memory) {
    CHECK(msgpack_zone_push_finalizer(&rig->zone, g_free, memory));
    return memory;
}

List rig_exchange(Rig *rig, Text bytes) {
    GByteArray *received = g_byte_array_new();
    bool is_whole = converse(rig, bytes, received);
    if (!is_whole || inbox_pending(&rig->intake.inbox).size > 0 || rig->intake.is_skipping) {
        reconnect(rig);
    }
    size_t size = received->len;
    const char *data = keep(rig, g_byte_array_free(received, false));
    GArray *messages = g_array_new(false, false, sizeof(Message));
    for (size_t offset = 0; offset < size;) {
        Message message;
        if (msgpack_unpack(data, size, &offset, &rig->zone, &message) <= 0) {
            CHECK(!is_whole);
            break;
        }
        CHECK(message.type == MSGPACK_OBJECT_ARRAY && message.via.array.size >= 3);
        g_array_append_val(messages, message);
    }
    size_t count = messages->len;
    return (List){keep(rig, g_array_free(messages, false)), count};
}

void pack_request(Writer *writer, const Message *call) {
    msgpack_pack_array(writer, 4);
    msgpack_pack_uint8(writer, RPC_REQUEST);
    msgpack_pack_uint8(writer, 1);
    msgpack_pack_object(writer, call->via.array.ptr[0]);
    msgpack_pack_array(writer, 1);
    msgpack_pack_object(writer, call->via.array.ptr[1]);
}

// Returns the parts of the response, `[1, msgid, error, result]`, or NULL if none came.
static const Message *respond(Rig *rig, const Message *call) {
    Writer request = writer_new();
    pack_request(&request, call);
    List messages = rig_exchange(rig, writer_text(&request));
    writer_free(&request);
    for (size_t i = 0; i < messages.count; i++) {
        const Message *parts = messages.items[i].via.array.ptr;
        if (parts[0].via.u64 == RPC_RESPONSE) {
            return parts;
        }
    }
    return NULL;
}

static void replace_marks(Message *value, Text argument) {
    if (result_text_is(value, "%")) {
        *value = message_of_text(argument);
    }
    for (size_t i = 0; value->type == MSGPACK_OBJECT_ARRAY && i < value->via.array.size; i++) {
        replace_marks(&value->via.array.ptr[i], argument);
    }
    for (size_t i = 0; value->type == MSGPACK_OBJECT_MAP && i < value->via.map.size; i++) {
        replace_marks(&value->via.map.ptr[i].val, argument);
    }
}

const Message *rig_call(Rig *rig, const char *method, const char *json, Text argument) {
    Writer packed = writer_new();
    Message call[2] = {message_of_text(text_from(method))};
    g_autofree char *quoted = g_strdelimit(g_strdup(json), "'", '"');
    CHECK(json_read(quoted, strlen(quoted), &packed, &(JsonError){0}));
    Text params = writer_text(&packed);
    CHECK(msgpack_unpack(params.data, params.size, NULL, &rig->zone, &call[1]) > 0);
    replace_marks(&call[1], argument);
    const Message *response =
        respond(rig, &(Message){MSGPACK_OBJECT_ARRAY, .via.array = {2, call}});
    writer_free(&packed);
    if (response == NULL || response[2].type == MSGPACK_OBJECT_NIL) {
        rig->error = (Message){0};
        return response != NULL ? &response[3] : NULL;
    }
    rig->error = response[2];
    return NULL;
}

static void expect(bool condition, const Message *error) {
    if (!condition) {
        msgpack_object_print(stderr, *error);
    }
    CHECK(condition);
}

void rig_run_seed(Rig *rig, const Message *call) {
    const Message *response = respond(rig, call);
    CHECK(response != NULL);
    expect(response[2].type == MSGPACK_OBJECT_NIL, &response[2]);
}

void rig_expect_no_fault(const Rig *rig) {
    List error;
    expect(!message_list(&rig->error, &error) ||
               result_text_is(error.items, ecsd_code_name(ECSD_LIMIT)),
           &rig->error);
}

Text rig_download(Rig *rig, const char *method) {
    const Message *result = rig_call(rig, method, "{}", NO_TEXT);
    rig_expect_no_fault(rig);
    Text file = NO_TEXT;
    CHECK(result == NULL || message_text(result_find(result, "data"), &file));
    return file;
}

Digest rig_digest(Rig *rig, const char *world) {
    return world_digest(&host_find_world(&rig->host, text_from(world))->world, rig->host.arena);
}

static void check_same_state(Rig *rig) {
    CHECK(strcmp(rig_digest(rig, "default").text, rig_digest(rig, "twin").text) == 0);
}

void rig_check_world(Rig *rig) {
    Text file = rig_download(rig, "save");
    if (file.data == NULL ||
        rig_call(rig, "load", "{'world': 'twin', 'replace': true, 'data': '%'}", file) == NULL) {
        rig_expect_no_fault(rig);
        return;
    }
    check_same_state(rig);
    if (rig_call(rig, "update", "{}", NO_TEXT) != NULL &&
        rig_call(rig, "update", "{'world': 'twin'}", NO_TEXT) != NULL) {
        check_same_state(rig);
    }
    rig_expect_no_fault(rig);
}
