#include "ecsd/value.h"

#include "proto/json.h"
#include "proto/result.h"

EcsdKind ecsd_kind(const EcsdValue *value) {
    static const EcsdKind KINDS[] = {
        [MSGPACK_OBJECT_NIL] = ECSD_KIND_NIL,
        [MSGPACK_OBJECT_BOOLEAN] = ECSD_KIND_BOOL,
        [MSGPACK_OBJECT_POSITIVE_INTEGER] = ECSD_KIND_INTEGER,
        [MSGPACK_OBJECT_NEGATIVE_INTEGER] = ECSD_KIND_INTEGER,
        [MSGPACK_OBJECT_FLOAT32] = ECSD_KIND_FLOAT,
        [MSGPACK_OBJECT_FLOAT64] = ECSD_KIND_FLOAT,
        [MSGPACK_OBJECT_STR] = ECSD_KIND_TEXT,
        [MSGPACK_OBJECT_BIN] = ECSD_KIND_BYTES,
        [MSGPACK_OBJECT_ARRAY] = ECSD_KIND_LIST,
        [MSGPACK_OBJECT_MAP] = ECSD_KIND_MAP,
        [MSGPACK_OBJECT_EXT] = ECSD_KIND_EXTENSION,
    };
    return value ? KINDS[value->type] : ECSD_KIND_NIL;
}

static bool has_type(const EcsdValue *value, msgpack_object_type type) {
    return value && value->type == type;
}

bool ecsd_bool(const EcsdValue *value) {
    return has_type(value, MSGPACK_OBJECT_BOOLEAN) && value->via.boolean;
}

int64_t ecsd_int(const EcsdValue *value) {
    if (has_type(value, MSGPACK_OBJECT_NEGATIVE_INTEGER)) {
        return value->via.i64;
    }
    return ecsd_uint(value) <= INT64_MAX ? (int64_t)ecsd_uint(value) : 0;
}

uint64_t ecsd_uint(const EcsdValue *value) {
    return result_count(value);
}

double ecsd_float(const EcsdValue *value) {
    if (value && ecsd_kind(value) == ECSD_KIND_FLOAT) {
        return value->via.f64;
    }
    return ecsd_int(value) < 0 ? (double)ecsd_int(value) : (double)ecsd_uint(value);
}

const char *ecsd_bytes(const EcsdValue *value) {
    if (has_type(value, MSGPACK_OBJECT_BIN)) {
        return value->via.bin.ptr;
    }
    return has_type(value, MSGPACK_OBJECT_STR) ? value->via.str.ptr : NULL;
}

bool ecsd_text_is(const EcsdValue *value, const char *text) {
    return text && result_text_is(value, text);
}

size_t ecsd_size(const EcsdValue *value) {
    if (has_type(value, MSGPACK_OBJECT_BIN)) {
        return value->via.bin.size;
    }
    // At most one of these is not empty.
    return result_text(value).size + result_list(value).size + result_map(value).size;
}

const EcsdValue *ecsd_at(const EcsdValue *container, size_t index) {
    msgpack_object_array list = result_list(container);
    if (index < list.size) {
        return &list.ptr[index];
    }
    msgpack_object_map map = result_map(container);
    return index < map.size ? &map.ptr[index].val : NULL;
}

const EcsdValue *ecsd_key_at(const EcsdValue *map, size_t index) {
    msgpack_object_map entries = result_map(map);
    return index < entries.size ? &entries.ptr[index].key : NULL;
}

const EcsdValue *ecsd_get(const EcsdValue *map, const char *key) {
    return key ? result_find(map, key) : NULL;
}

char *ecsd_to_json(const EcsdValue *result) {
    JsonText json = {0};
    json_write_result(&json, result ? result : &(EcsdValue){.type = MSGPACK_OBJECT_NIL}, NULL);
    json_append(&json, "", 1);
    if (json.out_of_memory) {
        free(json.buffer.data);
        return NULL;
    }
    return json.buffer.data;
}
