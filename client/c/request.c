#include "client/c/request.h"

#include <string.h>

#include "client/c/state.h"
#include "proto/json.h"
#include "proto/rpc.h"
#include "proto/trim.h"

enum {
    // Below this, copying a bin costs less than sending it apart.
    LOAN_BYTES = 16 << 10,
    FIXMAP = 0x80,
    FIXARRAY = 0x90,
    MAX_FIX_COUNT = 15,
    ARRAY32 = 0xdd,
    MAP32 = 0xdf,
};

#define PACKER(request) (&(msgpack_packer){request, append})

void request_abandon(EcsdRequest *request) {
    if (request->depth > 0) {
        request->depth = 0;
        request->buffer.size = request->whole_bytes;
        request->loan_count = 0;
    }
}

void request_refuse(EcsdRequest *request, EcsdCode code, const char *reason) {
    request_abandon(request);
    client_fail(request->client, code, "%s", reason);
}

__attribute__((noinline)) static int append_growing(EcsdRequest *request, const char *bytes,
                                                    size_t size) {
    if (request->depth > 0 && msgpack_sbuffer_write(&request->buffer, bytes, size) != 0) {
        request_refuse(request, ECSD_LIMIT, "out of memory for the request");
    }
    return request->depth > 0 ? 0 : -1;
}

static inline int append(void *target, const char *bytes, size_t size) {
    EcsdRequest *request = target;
    msgpack_sbuffer *buffer = &request->buffer;
    if (buffer->alloc - buffer->size <= size) {
        return append_growing(request, bytes, size);
    }
    char *end = buffer->data + buffer->size;
    buffer->size += size;
    memcpy(end, bytes, size);
    return 0;
}

static void open_container(EcsdRequest *request, bool is_map) {
    if (request->depth == sizeof request->open / sizeof *request->open) {
        request_refuse(request, ECSD_LIMIT, "the request's maps and lists are nested too deeply");
    } else if (append(request, "", 1) == 0 && request->depth > 0) {
        request->open[request->depth++] = (Container){request->buffer.size - 1, 0, is_map};
    }
}

static void close_container(EcsdRequest *request) {
    Container container = request->open[request->depth - 1];
    if (container.count <= MAX_FIX_COUNT) {
        request->buffer.data[container.at] =
            (char)((container.is_map ? FIXMAP : FIXARRAY) | container.count);
        return;
    }
    uint32_t count = __builtin_bswap32(container.count);
    size_t contents_bytes = request->buffer.size - container.at - 1;
    if (append(request, (const char *)&count, sizeof count) != 0) {
        return;
    }
    char *header = request->buffer.data + container.at;
    memmove(header + 1 + sizeof count, header + 1, contents_bytes);
    header[0] = (char)(container.is_map ? MAP32 : ARRAY32);
    memcpy(header + 1, &count, sizeof count);
    for (size_t i = 0; i < request->loan_count; i++) {
        request->loans[i].at += request->loans[i].at > container.at ? sizeof count : 0;
    }
}

// Writes the envelope, up to the parameters.
static bool begin(EcsdClient *client, const char *method) {
    EcsdRequest *request = &client->request;
    request_abandon(request);
    client_begin_call(client);
    if (!client_allows_call(client)) {
        return false;
    }
    client->place = client->calls++;
    if (!method) {
        return client_fail(client, ECSD_BAD_REQUEST, "the method is NULL");
    }
    request->buffer.size = request->whole_bytes;
    request->depth = 1;
    rpc_begin_request(PACKER(request), client->awaited.next_msgid, method);
    request->open[0] = (Container){request->buffer.size, 0, true};
    return request->depth > 0;
}

INLINES_PACKER EcsdRequest *ecsd_request(EcsdClient *client, const char *method) {
    if (begin(client, method)) {
        append(&client->request, "", 1);
    }
    return &client->request;
}

bool request_finish(EcsdRequest *request) {
    if (request->depth > 1) {
        request_refuse(request, ECSD_BAD_REQUEST, "a map or list lacks its ecsd_end");
    }
    // Parameters from JSON have their header already.
    if (request->depth == 1 && request->buffer.data[request->open[0].at] == '\0') {
        close_container(request);
    }
    if (request->depth == 0) {
        return client_fail(request->client, ECSD_BAD_REQUEST,
                           "the request was already sent, or abandoned for another call");
    }
    request->depth = 0;
    request->whole_bytes = request->buffer.size;
    return true;
}

// Counts a new entry and writes its key. False if its value must not be written.
static bool put_key(EcsdRequest *request, const char *key) {
    if (request->depth == 0) {
        return false;
    }
    Container *container = &request->open[request->depth - 1];
    if (container->is_map != (key != NULL)) {
        request_refuse(request, ECSD_BAD_REQUEST,
                       key ? "an item of a list takes no key" : "an entry of a map needs a key");
        return false;
    }
    container->count++;
    if (key) {
        pack_string(PACKER(request), key);
    }
    return request->depth > 0;
}

// The same, for a value that lies in the caller's memory.
static bool put_key_for(EcsdRequest *request, const char *key, const void *bytes, size_t size) {
    if (request->depth > 0 && (size > UINT32_MAX || (!bytes && size > 0))) {
        request_abandon(request);
        return client_fail(request->client, bytes ? ECSD_LIMIT : ECSD_BAD_VALUE, "'%s' is %s",
                           key ? key : "an item", bytes ? "4 GiB or more" : "NULL");
    }
    return put_key(request, key);
}

void ecsd_put_nil(EcsdRequest *request, const char *key) {
    if (put_key(request, key)) {
        msgpack_pack_nil(PACKER(request));
    }
}

void ecsd_put_bool(EcsdRequest *request, const char *key, bool value) {
    if (put_key(request, key)) {
        (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(request));
    }
}

INLINES_PACKER void ecsd_put_int(EcsdRequest *request, const char *key, int64_t value) {
    if (put_key(request, key)) {
        msgpack_pack_int64(PACKER(request), value);
    }
}

INLINES_PACKER void ecsd_put_uint(EcsdRequest *request, const char *key, uint64_t value) {
    if (put_key(request, key)) {
        msgpack_pack_uint64(PACKER(request), value);
    }
}

INLINES_PACKER void ecsd_put_float(EcsdRequest *request, const char *key, double value) {
    if (put_key(request, key)) {
        msgpack_pack_double(PACKER(request), value);
    }
}

void ecsd_put_text(EcsdRequest *request, const char *key, const char *text) {
    ecsd_put_sized_text(request, key, text, text ? strlen(text) : 1);
}

INLINES_PACKER void ecsd_put_sized_text(EcsdRequest *request, const char *key, const char *text,
                                        size_t size) {
    if (put_key_for(request, key, text, size)) {
        msgpack_pack_str_with_body(PACKER(request), text ? text : "", size);
    }
}

// Such bytes cannot be lent: a message that arrives during the send would replace them.
static bool may_be_from_reply(const Input *input, const void *bytes) {
    return input->zone_has_columns || (uintptr_t)bytes - (uintptr_t)input->bytes < input->capacity;
}

INLINES_PACKER void ecsd_put_bytes(EcsdRequest *request, const char *key, const void *bytes,
                                   size_t size) {
    if (!put_key_for(request, key, bytes, size) || msgpack_pack_bin(PACKER(request), size) != 0) {
        return;
    }
    if (size >= LOAN_BYTES && request->loan_count < MAX_LOANS &&
        !may_be_from_reply(&request->client->input, bytes)) {
        request->loans[request->loan_count++] = (Loan){request->buffer.size, bytes, size};
    } else if (bytes) {
        append(request, bytes, size);
    }
}

void ecsd_put_value(EcsdRequest *request, const char *key, const EcsdValue *value) {
    if (put_key_for(request, key, value, 1)) {
        msgpack_pack_object(PACKER(request), *value);
    }
}

static void pack_json(EcsdRequest *request, const char *json) {
    JsonError err;
    if (!json_read(json, strlen(json), PACKER(request), &err)) {
        request_abandon(request);
        client_fail(request->client, ECSD_BAD_VALUE, "bad JSON at line %zu, column %zu: %s",
                    err.line, err.column, err.reason);
    }
}

void ecsd_put_json(EcsdRequest *request, const char *key, const char *json) {
    if (put_key_for(request, key, json, 1)) {
        pack_json(request, json);
    }
}

void request_from_json(EcsdClient *client, const char *method, const char *json) {
    if (!begin(client, method)) {
        return;
    }
    const char *start = json;
    size_t size = strlen(json);
    trim_bom(&start, &size);
    trim_space(&start, &size);
    if (*start == '{') {
        pack_json(&client->request, json);
    } else {
        request_refuse(&client->request, ECSD_BAD_VALUE, "the parameters must be a JSON object");
    }
}

INLINES_PACKER void ecsd_begin_map(EcsdRequest *request, const char *key) {
    if (put_key(request, key)) {
        open_container(request, true);
    }
}

void ecsd_begin_list(EcsdRequest *request, const char *key) {
    if (put_key(request, key)) {
        open_container(request, false);
    }
}

void ecsd_end(EcsdRequest *request) {
    if (request->depth == 1) {
        request_refuse(request, ECSD_BAD_REQUEST, "ecsd_end has no map or list to end");
    } else if (request->depth > 1) {
        close_container(request);
        request->depth -= request->depth > 0;
    }
}

void request_put_names(EcsdRequest *request, const char *key, const char *const *names,
                       size_t count) {
    if (names) {
        ecsd_begin_list(request, key);
        for (size_t i = 0; i < count; i++) {
            ecsd_put_text(request, NULL, names[i]);
        }
        ecsd_end(request);
    }
}
