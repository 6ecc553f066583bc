#include "server/command/lookahead.h"

#include "server/store/table.h"

// Of a wider row, a request is unlikely to touch much.
#define MOST_COLUMNS 8

// 0 unless the message is a request with the parameter `entity`, as an id.
static Entity find_entity(const Message *message) {
    List request, arguments;
    Map params;
    if (!message_list(message, &request) || request.count != 4 ||
        !message_list(&request.items[3], &arguments) || arguments.count != 1 ||
        !message_map(arguments.items, &params)) {
        return 0;
    }
    const Message *value = map_find(params, TEXT("entity"));
    return value != NULL && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value->via.u64 : 0;
}

static void prefetch_row(const World *world, RowRef row) {
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    const Archetype *archetype = chunk->archetype;
    for (uint32_t column = ID_COLUMN + 1; column < MIN(archetype->column_count, MOST_COLUMNS);
         column++) {
        __builtin_prefetch(chunk->columns[column]);
        __builtin_prefetch((const char *)block_data(chunk->columns[column]) +
                           (size_t)row_in_chunk(row) * archetype->columns[column]->bytes);
    }
}

void lookahead_prefetch(const Host *host, const Message *messages, size_t count) {
    if (host->recent_world == NULL) {
        return;
    }
    const World *world = &host->recent_world->world;
    Entity entities[MOST_LOOKAHEAD];
    for (size_t i = 0; i < count; i++) {
        entities[i] = find_entity(&messages[i]);
        __builtin_prefetch(
            PAGED_READ(Slot, &world->entities.slots, entity_number(&world->entities, entities[i])));
    }
    for (size_t i = 0; i < count; i++) {
        const Slot *slot = entity_index_find(&world->entities, entities[i]);
        if (slot != NULL) {
            prefetch_row(world, slot->row);
        }
    }
}
