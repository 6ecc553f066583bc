// Reading and writing MessagePack values as the protocol does. Encoders differ, so reading is
// lenient in fixed ways: text may be a bin, an integer may be an integral float, and an empty list
// may stand for an empty map or the other way round.
#ifndef ECSD_BASE_MESSAGE_H
#define ECSD_BASE_MESSAGE_H

#include "proto/rpc.h"
#include "server/base/text.h"

typedef msgpack_object Message;

typedef struct List {
    const Message *items;
    size_t count;
} List;

typedef struct Map {
    const msgpack_object_kv *entries;
    size_t count;
} Map;

// Each returns false if the value is of another kind. Text is not checked to be UTF-8.
static inline bool message_text(const Message *value, Text *text) {
    if (value->type != MSGPACK_OBJECT_STR && value->type != MSGPACK_OBJECT_BIN) {
        return false;
    }
    // msgpack-c may give empty text no address, and to us that would mean no text at all.
    *text = (Text){value->via.str.ptr != NULL ? value->via.str.ptr : "", value->via.str.size};
    return true;
}
bool message_unsigned_float(const Message *value, uint64_t *number);

static inline bool message_unsigned(const Message *value, uint64_t *number) {
    if (value->type != MSGPACK_OBJECT_POSITIVE_INTEGER) {
        return message_unsigned_float(value, number);
    }
    *number = value->via.u64;
    return true;
}

bool message_signed(const Message *value, int64_t *number);
bool message_number(const Message *value, double *number);

static inline bool message_list(const Message *value, List *list) {
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        *list = (List){value->via.array.ptr, value->via.array.size};
        return true;
    }
    *list = (List){0};
    return value->type == MSGPACK_OBJECT_MAP && value->via.map.size == 0;
}

static inline bool message_map(const Message *value, Map *map) {
    if (value->type == MSGPACK_OBJECT_MAP) {
        *map = (Map){value->via.map.ptr, value->via.map.size};
        return true;
    }
    *map = (Map){0};
    return value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == 0;
}

// NULL if the key is missing, or its value is nil.
static inline const Message *map_find(Map map, Text key) {
    for (size_t i = 0; i < map.count; i++) {
        Text name;
        if (message_text(&map.entries[i].key, &name) && text_equal(name, key) &&
            map.entries[i].val.type != MSGPACK_OBJECT_NIL) {
            return &map.entries[i].val;
        }
    }
    return NULL;
}

// Whether two encoded values are the same but for the order of their maps' entries. The time is
// quadratic in the size of a map.
bool message_encodings_equal(Text a, Text b);

// A value as an error message shows it, such as "the text 'abc'" or "a list of 3". Use it in place:
// `message_summary(value).text`.
typedef struct Summary {
    char text[80];
} Summary;

Summary message_summary(const Message *value);

static inline void pack_text(msgpack_packer *packer, Text text) {
    msgpack_pack_str_with_body(packer, text.data, text.size);
}

static inline void pack_bool(msgpack_packer *packer, bool truth) {
    (truth ? msgpack_pack_true : msgpack_pack_false)(packer);
}

// Writes bytes that are MessagePack already.
static inline void pack_encoded(msgpack_packer *packer, Text encoded) {
    packer->callback(packer->data, encoded.data, encoded.size);
}

// One entry of a map.
void pack_number_entry(msgpack_packer *packer, const char *key, uint64_t number);
void pack_text_entry(msgpack_packer *packer, const char *key, Text text);
void pack_text_or_nil_entry(msgpack_packer *packer, const char *key, Text text); // nil for NULL
void pack_bool_entry(msgpack_packer *packer, const char *key, bool truth);

#endif
