// Making messages out of others. A new message lives in the arena and borrows what it was made
// from.
#ifndef ECSD_BASE_MESSAGE_EDIT_H
#define ECSD_BASE_MESSAGE_EDIT_H

#include "server/base/arena.h"
#include "server/base/message.h"

static inline Message message_of_text(Text text) {
    return (Message){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.size, text.data}}};
}

static inline Message message_of_bin(const void *data, size_t bytes) {
    return (Message){MSGPACK_OBJECT_BIN, {.bin = {(uint32_t)bytes, data}}};
}

static inline Message message_of_number(uint64_t number) {
    return (Message){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = number}};
}

static inline Message message_of_list(const Message *items, size_t count) {
    return (Message){MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)count, (Message *)items}}};
}

static inline Message message_of_map(Map map) {
    return (Message){MSGPACK_OBJECT_MAP,
                     {.map = {(uint32_t)map.count, (msgpack_object_kv *)map.entries}}};
}

// A copy whose entries may be changed.
msgpack_object_kv *map_copy(Arena *arena, Map map);

Map map_without(Arena *arena, Map map, Text key);
Map map_with(Arena *arena, Map map, Text key, Message value);

#endif
