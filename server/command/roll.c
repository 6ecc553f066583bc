#include "server/command/roll.h"

#include <glib.h>

typedef struct Piece {
    Block *block;
    const Entity *ids;
    size_t count;
} Piece;

static size_t piece_count(const Block *roll) {
    return roll->bytes / sizeof(Piece);
}

static void pieces_hold(void *data, size_t bytes, Hold hold) {
    const Piece *pieces = data;
    for (size_t i = 0; i < bytes / sizeof(Piece); i++) {
        block_hold(pieces[i].block, hold);
    }
}

static Piece piece_of(const World *world, Span span) {
    if (span.rows == NULL) {
        const Chunk *chunk = chunk_get(world, row_chunk(span.first));
        return (Piece){block_retain(chunk->columns[ID_COLUMN]),
                       chunk_ids(chunk) + row_in_chunk(span.first), span.count};
    }
    Block *block = block_new(world->pool, span.count * sizeof(Entity), NULL);
    Entity *ids = block_writable(&block);
    for (uint32_t i = 0; i < span.count; i++) {
        ids[i] = entity_in_row(world, span.rows[i]);
    }
    return (Piece){block, ids, span.count};
}

Block *roll_new(const World *world, Arena *arena, const Selection *selection) {
    Block *roll = block_new(world->pool, selection->span_count * sizeof(Piece), pieces_hold);
    Piece *pieces = block_writable(&roll);
    for (size_t i = 0; i < selection->span_count; i++) {
        pieces[i] = piece_of(world, selection->spans[i]);
    }
    return arena_take(arena, roll);
}

size_t roll_count(const Block *roll) {
    const Piece *pieces = block_data(roll);
    size_t count = 0;
    for (size_t i = 0; i < piece_count(roll); i++) {
        count += pieces[i].count;
    }
    return count;
}

bool roll_equal(const Block *a, const Block *b) {
    size_t left = roll_count(a);
    if (left != roll_count(b)) {
        return false;
    }
    const Piece *next_a = block_data(a);
    const Piece *next_b = block_data(b);
    Piece x = {0};
    Piece y = {0};
    while (left > 0) {
        x = x.count > 0 ? x : *next_a++;
        y = y.count > 0 ? y : *next_b++;
        size_t count = MIN(x.count, y.count);
        if (x.ids != y.ids && memcmp(x.ids, y.ids, count * sizeof(Entity)) != 0) {
            return false;
        }
        x = (Piece){NULL, x.ids + count, x.count - count};
        y = (Piece){NULL, y.ids + count, y.count - count};
        left -= count;
    }
    return true;
}

bool roll_ids(Arena *arena, const Block *roll, const Entity **ids, Error *err) {
    size_t count = roll_count(roll);
    if (!pool_admit(arena->pool, DEMAND_SCRATCH, count * sizeof(Entity), err)) {
        return false;
    }
    Entity *next = ARENA_NEW(arena, Entity, count);
    *ids = next;
    const Piece *pieces = block_data(roll);
    for (size_t i = 0; i < piece_count(roll); i++) {
        next = mempcpy(next, pieces[i].ids, pieces[i].count * sizeof(Entity));
    }
    return true;
}

bool roll_locate(Arena *arena, const Block *roll, const Entity *ids, size_t count,
                 uint32_t **places, Error *err) {
    const Entity *known = NULL;
    if (!roll_ids(arena, roll, &known, err)) {
        return false;
    }
    // A world's slots are dense, so an array over those that occur is no larger than its index.
    size_t known_count = roll_count(roll);
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < known_count; i++) {
        lowest = MIN(lowest, entity_slot(known[i]));
        highest = MAX(highest, entity_slot(known[i]));
    }
    size_t extent = known_count > 0 ? (size_t)highest - lowest + 1 : 0;
    if (!pool_admit(arena->pool, DEMAND_SCRATCH, (extent + count) * sizeof(uint32_t), err)) {
        return false;
    }
    uint32_t *by_slot = ARENA_ZEROED(arena, uint32_t, extent);
    for (size_t i = 0; i < known_count; i++) {
        by_slot[entity_slot(known[i]) - lowest] = (uint32_t)i;
    }
    *places = ARENA_NEW(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t offset = entity_slot(ids[i]) - lowest;
        bool is_known = offset < extent && known[by_slot[offset]] == ids[i];
        (*places)[i] = is_known ? by_slot[offset] : NO_PLACE;
    }
    return true;
}
