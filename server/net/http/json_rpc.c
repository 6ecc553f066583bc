#include "server/net/http/json_rpc.h"

#include "proto/frame.h"
#include "proto/json.h"
#include "server/base/check.h"
#include "server/base/limits.h"

// The numbers that the standard gives to errors.
typedef enum JsonCode {
    JSON_SOUND = 0,
    JSON_PARSE_ERROR = -32700,
    JSON_INVALID_REQUEST = -32600,
    JSON_UNKNOWN_METHOD = -32601,
    JSON_INVALID_PARAMS = -32602,
    JSON_SERVER_ERROR = -32000,
} JsonCode;

typedef struct JsonCall {
    JsonText id;        // empty for a notification
    JsonCode code;      // unless it is sound, the call was not sent
    const char *reason; // static
} JsonCall;

typedef struct JsonRequest {
    JsonCode code; // unless it is sound, `err` says why, and there are no calls
    Error err;
    bool is_batch;
    size_t count;
    JsonCall *calls;
} JsonRequest;

static bool is_absent(const Message *value) {
    return value == NULL || value->type == MSGPACK_OBJECT_NIL;
}

static JsonCall refuse_call(JsonCall call, JsonCode code, const char *reason) {
    call.code = code;
    call.reason = reason;
    return call;
}

static JsonCall ask_call(const Message *entry, msgpack_packer *requests) {
    const Message *id = result_find(entry, "id");
    const Message *version = result_find(entry, "jsonrpc");
    const Message *method = result_find(entry, "method");
    const Message *params = result_find(entry, "params");
    JsonCall call = {0};
    if (id != NULL) {
        json_write_value(&call.id, id);
    }
    size_t known = (id != NULL) + (version != NULL) + (method != NULL) + (params != NULL);
    if (method == NULL || method->type != MSGPACK_OBJECT_STR || known != result_map(entry).size ||
        (version != NULL && !result_text_is(version, "2.0"))) {
        return refuse_call(call, JSON_INVALID_REQUEST,
                           "a call is {\"jsonrpc\": \"2.0\", \"id\": ..., \"method\": \"...\", "
                           "\"params\": {...}}");
    }
    if (!is_absent(params) && !message_map(params, &(Map){0})) {
        return refuse_call(call, JSON_INVALID_PARAMS, "'params' must be an object of named values");
    }
    msgpack_pack_array(requests, 4);
    msgpack_pack_uint8(requests, RPC_REQUEST);
    msgpack_pack_uint8(requests, 0);
    msgpack_pack_object(requests, *method);
    msgpack_pack_array(requests, !is_absent(params));
    if (!is_absent(params)) {
        msgpack_pack_object(requests, *params);
    }
    return call;
}

static bool ask_calls(JsonRequest *request, Text packed, msgpack_zone *zone,
                      msgpack_packer *requests) {
    Message body;
    if (msgpack_unpack(packed.data, packed.size, NULL, zone, &body) != MSGPACK_UNPACK_SUCCESS) {
        return FAIL(&request->err, ECSD_LIMIT, "a request is nested at most %d deep",
                    FRAME_MAX_DEPTH);
    }
    request->is_batch = body.type == MSGPACK_OBJECT_ARRAY;
    List calls =
        request->is_batch ? (List){body.via.array.ptr, body.via.array.size} : (List){&body, 1};
    if (calls.count == 0 || calls.count > LIMIT_JSON_CALLS) {
        return FAIL(&request->err, calls.count == 0 ? ECSD_BAD_REQUEST : ECSD_LIMIT,
                    "a list has from 1 to %d calls", LIMIT_JSON_CALLS);
    }
    request->calls = g_new(JsonCall, calls.count);
    for (; request->count < calls.count; request->count++) {
        request->calls[request->count] = ask_call(&calls.items[request->count], requests);
    }
    return true;
}

static void *ask(Text body, msgpack_packer *requests) {
    JsonRequest *request = g_new0(JsonRequest, 1);
    msgpack_sbuffer packed = {0};
    msgpack_zone zone;
    JsonError problem;
    check_allocated(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
    if (!json_read(body.data, body.size, &(msgpack_packer){&packed, msgpack_sbuffer_write},
                   &problem)) {
        request->code = JSON_PARSE_ERROR;
        error_set(&request->err, ECSD_BAD_REQUEST,
                  "the body is not JSON: %s, at line %zu, column %zu", problem.reason, problem.line,
                  problem.column);
    } else if (!ask_calls(request, (Text){packed.data, packed.size}, &zone, requests)) {
        request->code = JSON_INVALID_REQUEST;
    }
    msgpack_zone_destroy(&zone);
    msgpack_sbuffer_destroy(&packed);
    return request;
}

static void free_request(void *state) {
    JsonRequest *request = state;
    for (size_t i = 0; i < request->count; i++) {
        msgpack_sbuffer_destroy(&request->calls[i].id.buffer);
    }
    g_free(request->calls);
    g_free(request);
}

static void put(JsonText *out, const char *text) {
    json_append(out, text, strlen(text));
}

static Message text_message(const char *text) {
    return (Message){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(text), text}};
}

static void begin_response(JsonText *out, const JsonText *id) {
    put(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_append(out, id->buffer.data, id->buffer.size);
    put(out, id->buffer.size > 0 ? "," : "null,");
}

// `error` is [code, message, details?].
static void write_error(JsonText *out, const JsonText *id, JsonCode code, List error) {
    char start[48];
    g_snprintf(start, sizeof start, "\"error\":{\"code\":%d,\"message\":", code);
    begin_response(out, id);
    put(out, start);
    json_write_value(out, &error.items[1]);
    put(out, ",\"data\":{\"code\":");
    json_write_value(out, &error.items[0]);
    if (error.count > 2) {
        put(out, ",\"details\":");
        json_write_value(out, &error.items[2]);
    }
    put(out, "}}}");
}

static void write_own_error(JsonText *out, const JsonText *id, JsonCode code, EcsdCode own_code,
                            const char *message) {
    const Message error[] = {text_message(ecsd_code_name(own_code)), text_message(message)};
    write_error(out, id, code, (List){error, 2});
}

static void write_reply(JsonText *out, const JsonText *id, const Message *reply) {
    const Message *parts = reply->via.array.ptr;
    List error;
    if (!message_list(&parts[2], &error)) {
        begin_response(out, id);
        put(out, "\"result\":");
        json_write_result(out, &parts[3], NULL);
        put(out, "}");
    } else if (result_text_is(error.items, ecsd_code_name(ECSD_UNKNOWN_METHOD))) {
        write_error(out, id, JSON_UNKNOWN_METHOD, error);
    } else if (result_text_is(error.items, ecsd_code_name(ECSD_BAD_REQUEST))) {
        write_error(out, id, JSON_INVALID_PARAMS, error);
    } else {
        write_error(out, id, JSON_SERVER_ERROR, error);
    }
}

static GBytes *take_text(JsonText *out) {
    put(out, out->buffer.size > 0 ? "\n" : "");
    check_allocated(!out->out_of_memory);
    return g_bytes_new_with_free_func(out->buffer.data, out->buffer.size, free, out->buffer.data);
}

static GBytes *refusal(JsonCode code, const Error *err) {
    JsonText out = {0};
    write_own_error(&out, &(JsonText){0}, code, err->code, err->message);
    return take_text(&out);
}

GBytes *json_rpc_refusal(const Error *err) {
    return refusal(JSON_SERVER_ERROR, err);
}

static GBytes *answer(const void *state, Replies replies) {
    const JsonRequest *request = state;
    if (request->code != JSON_SOUND) {
        return refusal(request->code, &request->err);
    }
    JsonText out = {0};
    size_t sent = 0;
    for (const JsonCall *call = request->calls; call < request->calls + request->count; call++) {
        sent += call->code == JSON_SOUND;
        if (call->id.buffer.size == 0 && call->code != JSON_INVALID_REQUEST) {
            continue;
        }
        put(&out, out.buffer.size > 0 ? "," : request->is_batch ? "[" : "");
        if (call->code != JSON_SOUND) {
            write_own_error(&out, &call->id, call->code, ECSD_BAD_REQUEST, call->reason);
        } else if (sent <= replies.count) {
            write_reply(&out, &call->id, &replies.items[sent - 1]);
        } else {
            write_own_error(&out, &call->id, JSON_SERVER_ERROR, ECSD_CONNECTION,
                            "the connection ended before this call ran");
        }
    }
    put(&out, request->is_batch && out.buffer.size > 0 ? "]" : "");
    return take_text(&out);
}

const Translation JSON_RPC = {"application/json", ask, answer, free_request};
