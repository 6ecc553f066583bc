#include "server/base/message.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "server/base/check.h"

static bool is_float(const Message *value) {
    return value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
}

static bool is_integral_float(const Message *value, double lowest, double beyond) {
    return is_float(value) && value->via.f64 >= lowest && value->via.f64 < beyond &&
           value->via.f64 == floor(value->via.f64);
}

bool message_unsigned_float(const Message *value, uint64_t *number) {
    if (is_integral_float(value, 0, 0x1p64)) {
        *number = (uint64_t)value->via.f64;
        return true;
    }
    return false;
}

bool message_signed(const Message *value, int64_t *number) {
    if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
        (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX)) {
        *number = value->via.i64;
        return true;
    }
    if (is_integral_float(value, -0x1p63, 0x1p63)) {
        *number = (int64_t)value->via.f64;
        return true;
    }
    return false;
}

bool message_number(const Message *value, double *number) {
    if (is_float(value)) {
        *number = value->via.f64;
    } else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        *number = (double)value->via.u64;
    } else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        *number = (double)value->via.i64;
    } else {
        return false;
    }
    return true;
}

static bool message_equal(const Message *a, const Message *b);

static bool map_has_entry(Map map, const msgpack_object_kv *entry) {
    for (size_t i = 0; i < map.count; i++) {
        if (message_equal(&map.entries[i].key, &entry->key)) {
            return message_equal(&map.entries[i].val, &entry->val);
        }
    }
    return false;
}

static bool message_equal(const Message *a, const Message *b) {
    List list_a, list_b;
    Map map_a, map_b;
    size_t same = 0;
    if (message_list(a, &list_a) && message_list(b, &list_b) && list_a.count == list_b.count) {
        while (same < list_a.count && message_equal(&list_a.items[same], &list_b.items[same])) {
            same++;
        }
        return same == list_a.count;
    }
    if (message_map(a, &map_a) && message_map(b, &map_b) && map_a.count == map_b.count) {
        while (same < map_a.count && map_has_entry(map_b, &map_a.entries[same])) {
            same++;
        }
        return same == map_a.count;
    }
    return msgpack_object_equal(*a, *b);
}

bool message_encodings_equal(Text a, Text b) {
    msgpack_zone zone;
    check_allocated(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
    Message value_a, value_b;
    bool equal = msgpack_unpack(a.data, a.size, NULL, &zone, &value_a) == MSGPACK_UNPACK_SUCCESS &&
                 msgpack_unpack(b.data, b.size, NULL, &zone, &value_b) == MSGPACK_UNPACK_SUCCESS &&
                 message_equal(&value_a, &value_b);
    msgpack_zone_destroy(&zone);
    return equal;
}

Summary message_summary(const Message *value) {
    Summary summary;
    char *text = summary.text;
    size_t room = sizeof summary.text;
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return (Summary){"nil"};
    case MSGPACK_OBJECT_BOOLEAN:
        return value->via.boolean ? (Summary){"true"} : (Summary){"false"};
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        snprintf(text, room, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        snprintf(text, room, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        snprintf(text, room, "%.15g", value->via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        snprintf(text, room, "the text '%.*s'",
                 value->via.str.size < 60 ? (int)value->via.str.size : 60, value->via.str.ptr);
        break;
    case MSGPACK_OBJECT_BIN:
        snprintf(text, room, "a bin of %u bytes", value->via.bin.size);
        break;
    case MSGPACK_OBJECT_ARRAY:
        snprintf(text, room, "a list of %u", value->via.array.size);
        break;
    case MSGPACK_OBJECT_MAP:
        return (Summary){"a map"};
    default:
        return (Summary){"an ext value"};
    }
    return summary;
}

void pack_number_entry(msgpack_packer *packer, const char *key, uint64_t number) {
    pack_string(packer, key);
    msgpack_pack_uint64(packer, number);
}

void pack_text_entry(msgpack_packer *packer, const char *key, Text text) {
    pack_string(packer, key);
    pack_text(packer, text);
}

void pack_text_or_nil_entry(msgpack_packer *packer, const char *key, Text text) {
    pack_string(packer, key);
    if (text.data != NULL) {
        pack_text(packer, text);
    } else {
        msgpack_pack_nil(packer);
    }
}

void pack_bool_entry(msgpack_packer *packer, const char *key, bool truth) {
    pack_string(packer, key);
    pack_bool(packer, truth);
}
