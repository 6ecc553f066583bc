#include "server/base/message_edit.h"

static bool has_key(const msgpack_object_kv *entry, Text key) {
    Text own;
    return message_text(&entry->key, &own) && text_equal(own, key);
}

// The copy has room for one more entry.
static msgpack_object_kv *copy_but(Arena *arena, Map map, const Text *key, size_t *count) {
    msgpack_object_kv *entries = ARENA_NEW(arena, msgpack_object_kv, map.count + 1);
    *count = 0;
    for (size_t i = 0; i < map.count; i++) {
        if (key == NULL || !has_key(&map.entries[i], *key)) {
            entries[(*count)++] = map.entries[i];
        }
    }
    return entries;
}

msgpack_object_kv *map_copy(Arena *arena, Map map) {
    return copy_but(arena, map, NULL, &map.count);
}

Map map_without(Arena *arena, Map map, Text key) {
    size_t count = 0;
    const msgpack_object_kv *entries = copy_but(arena, map, &key, &count);
    return (Map){entries, count};
}

Map map_with(Arena *arena, Map map, Text key, Message value) {
    size_t count = 0;
    msgpack_object_kv *entries = copy_but(arena, map, &key, &count);
    entries[count] = (msgpack_object_kv){message_of_text(key), value};
    return (Map){entries, count + 1};
}
