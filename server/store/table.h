// A table holds the entities that have exactly one set of components. Its rows are cut into chunks,
// and a chunk has one block for each column.
//
// - Every chunk of a table but the last is full. Removal swaps the table's last row into the hole.
// - A chunk keeps its id when it is handed to another table, so that move leaves the index alone.
// - A spawned entity's row is written at once, after the table's living rows. It is "unborn", and
//   invisible, until the tick raises the counts over it.
// - Table and chunk ids are no part of the world's state, and nothing that a client can see may
//   depend on them: tables are ordered by the listing, and chunks by their table.
//
// Pointers to a Table or a Chunk die with the next write to the world.
#ifndef ECSD_STORE_TABLE_H
#define ECSD_STORE_TABLE_H

#include "server/store/archetype.h"
#include "server/store/world.h"

typedef uint32_t TableId;

#define NO_TABLE UINT32_MAX

typedef struct Chunk {
    const Archetype *archetype;
    TableId table;
    uint32_t position; // among its table's chunks
    uint32_t count;    // living rows
    uint32_t capacity;
    Block *columns[];
} Chunk;

typedef struct Table {
    Block *archetype;
    Block *chunk_ids;
    uint32_t chunk_count;
    uint32_t rows; // living
    uint32_t unborn;
    bool is_listed;
    bool is_unsettled;
} Table;

typedef struct Listed {
    uint64_t mask; // its archetype's
    TableId table;
} Listed;

void tables_hold(const Tables *tables, Hold hold);

static inline const Table *table_get(const World *world, TableId id) {
    return PAGED_READ(Table, &world->tables.tables, id);
}

static inline const Archetype *table_archetype(const World *world, TableId id) {
    return block_data(table_get(world, id)->archetype);
}

static inline ChunkId table_chunk(const Table *table, uint32_t position) {
    return ((const ChunkId *)block_data(table->chunk_ids))[position];
}

// `index` is below world->tables.listed. During a tick a listed table may be empty.
static inline const Listed *table_listed(const World *world, uint32_t index) {
    return (const Listed *)block_data(world->tables.listing) + index;
}

static inline const Chunk *chunk_get(const World *world, ChunkId id) {
    return block_data(*PAGED_READ(Block *, &world->tables.chunks, id));
}

static inline const Entity *chunk_ids(const Chunk *chunk) {
    return block_data(chunk->columns[ID_COLUMN]);
}

static inline Entity entity_in_row(const World *world, RowRef row) {
    return chunk_ids(chunk_get(world, row_chunk(row)))[row_in_chunk(row)];
}

// A row by its number in its table, and the other way round.
static inline RowRef table_row(const World *world, TableId id, uint32_t number) {
    uint32_t chunk_rows = table_archetype(world, id)->chunk_rows;
    return row_ref(table_chunk(table_get(world, id), number / chunk_rows), number % chunk_rows);
}
static inline uint32_t row_in_table(const World *world, RowRef row) {
    const Chunk *chunk = chunk_get(world, row_chunk(row));
    return chunk->position * chunk->archetype->chunk_rows + row_in_chunk(row);
}

// The memory of its columns, spare rows too. The cells of `str` and `object` fields are not
// counted.
size_t table_bytes(const World *world, TableId id);

static inline bool row_is_unborn(const World *world, RowRef row) {
    return row_in_chunk(row) >= chunk_get(world, row_chunk(row))->count;
}

// Whether writing one of a chunk's columns would copy it.
bool chunk_shares_column(const World *world, ChunkId id, uint32_t column);

// The place that holds a chunk's block. What is below it may still be shared.
static inline Block **chunk_holder(World *world, ChunkId id) {
    return PAGED_WRITE(Block *, world->pool, &world->tables.chunks, id, blocks_hold);
}

// The chunk's columns may still be shared: each needs its own block_writable.
static inline Chunk *chunk_writable(World *world, ChunkId id) {
    return block_writable(chunk_holder(world, id));
}

Table *table_writable(World *world, TableId id);

// These find or make a table. A new one is empty and invisible, and goes at the end of the next
// tick unless it gets rows. `components` is in ascending order.
TableId table_ensure(World *world, ComponentList components);
TableId table_ensure_with(World *world, Arena *arena, TableId from, ComponentId component);
TableId table_ensure_without(World *world, Arena *arena, TableId from, ComponentId component);

// Rewinding reclaims the tables that were made since the mark, for a command that is refused.
typedef uint32_t TablesMark;

static inline TablesMark tables_mark(const World *world) {
    return world->tables.unsettled.count;
}
void tables_rewind(World *world, TablesMark mark);

// Puts a table that has living rows at the end of the listing, unless it is there.
void table_list(World *world, TableId id);

// Notes that a table lost rows.
void table_unsettle(World *world, TableId id);

// Ends a tick: reclaims empty tables and shrinks oversized ones.
void tables_settle(World *world);

#endif
