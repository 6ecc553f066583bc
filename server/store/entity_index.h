// The entity index issues ids and says where each living entity's row is.
//
// An id is a slot and a generation. A released slot is reused with the next generation, so a stale
// id misses; a slot whose generations are used up is retired, so no id is issued twice.
#ifndef ECSD_STORE_ENTITY_INDEX_H
#define ECSD_STORE_ENTITY_INDEX_H

#include "server/base/paged.h"
#include "server/store/field.h"

typedef EcsdEntity Entity;

#define GENERATION_BITS 17
#define HIGHEST_ENTITY (((Entity)1 << (32 + GENERATION_BITS)) - 1)

// A row: a chunk's id above ROW_BITS, and the row within that chunk below.
typedef uint32_t RowRef;
typedef uint32_t ChunkId;

#define ROW_BITS 12
#define CHUNK_ROWS (1U << ROW_BITS)
#define MOST_CHUNKS (1U << (32 - ROW_BITS))

static inline RowRef row_ref(ChunkId chunk, uint32_t row) {
    return chunk << ROW_BITS | row;
}
static inline ChunkId row_chunk(RowRef ref) {
    return ref >> ROW_BITS;
}
static inline uint32_t row_in_chunk(RowRef ref) {
    return ref & (CHUNK_ROWS - 1);
}

// From 1 to CHUNK_ROWS rows: a range in one chunk, or a list, which may cross chunks and repeat.
typedef struct Span {
    const RowRef *rows; // NULL for a range
    RowRef first;       // of a range
    uint32_t count;
} Span;

static inline RowRef span_row(Span span, uint32_t index) {
    return span.rows != NULL ? span.rows[index] : span.first + index;
}

static inline Span span_part(Span span, uint32_t first, uint32_t count) {
    return (Span){span.rows != NULL ? span.rows + first : NULL, span.first + first, count};
}

static inline uint32_t entity_slot(Entity entity) {
    return (uint32_t)entity;
}

typedef struct Slot {
    uint32_t life; // twice the generation, plus one while the entity lives
    RowRef row;
} Slot;

typedef struct EntityIndex {
    Paged slots;     // of Slot, by number
    Numbers numbers; // a slot's number is its distance from `first_slot`
    uint32_t first_slot, last_slot;
} EntityIndex;

// Ids will use the slots from `first_slot`, which is at least 1, to `last_slot`.
void entity_index_init(EntityIndex *index, uint32_t first_slot, uint32_t last_slot);
void entity_index_hold(const EntityIndex *index, Hold hold);

// A small, dense number for an entity, by which other paged arrays can be indexed.
static inline uint32_t entity_number(const EntityIndex *index, Entity entity) {
    return entity_slot(entity) - index->first_slot;
}

// The entity that lives in a slot.
static inline Entity entity_of_number(const EntityIndex *index, uint32_t number) {
    return (Entity)(PAGED_READ(Slot, &index->slots, number)->life / 2) << 32 |
           (index->first_slot + number);
}

// NULL unless the entity lives. The pointer dies with the next change to the index.
static inline const Slot *entity_index_find(const EntityIndex *index, Entity entity) {
    const Slot *slot = PAGED_READ(Slot, &index->slots, entity_number(index, entity));
    return slot->life == (entity >> 32) * 2 + 1 ? slot : NULL;
}

// Finds the rows of `count` ids, stopping at one that does not live. Returns how many it found.
size_t entity_index_locate(const EntityIndex *index, const void *ids, size_t count, RowRef *rows);

// Fails with `unknown_entity`, saying whether this id, which does not live, ever did.
bool entity_index_refuse(const EntityIndex *index, Entity entity, Error *err);

// How many more ids can be issued now.
size_t entity_index_room(const EntityIndex *index);

// Issues `count` ids for consecutive rows.
void entity_index_issue(Pool *pool, EntityIndex *index, RowRef first, size_t count, Entity *ids);

// Records that these entities are now in these rows.
void entity_index_place(Pool *pool, EntityIndex *index, const Entity *ids, Span rows);

// For at most CHUNK_ROWS entities.
void entity_index_release(Pool *pool, EntityIndex *index, const Entity *ids, size_t count);

// For rebuilding an index whose `numbers.bound` is set: these record entities in consecutive rows,
// and the ids that the free slots will get, which may be unaligned. A slot that is given neither
// way is never used. Both return false for an id that is out of range, or whose slot is taken.
bool entity_index_restore(Pool *pool, EntityIndex *index, const Entity *ids, size_t count,
                          RowRef first);
bool entity_index_restore_free(Pool *pool, EntityIndex *index, const void *ids, size_t count);

// Likewise, makes this the next id to be issued. Its slot is in range, and has never been used.
void entity_index_promise(Pool *pool, EntityIndex *index, Entity entity);

#endif
