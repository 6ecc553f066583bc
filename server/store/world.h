// A World is a schema, an entity index, tables and one command buffer.
//
// It is a small struct of numbers and root blocks, so a copy of the struct plus world_hold(RETAIN)
// keeps the whole world as it is now, in constant time. Both copies can then be written; each pays
// for the blocks that it changes. Whatever is added to this struct must be added to world_hold.
//
// This header has the data. The operations are in table.h (rows), selection.h and column.h (reading
// and writing), stage.h (structural commands) and apply.h (carrying them out).
#ifndef ECSD_STORE_WORLD_H
#define ECSD_STORE_WORLD_H

#include "server/store/entity_index.h"
#include "server/store/schema.h"

#define DEFAULT_DT (1.0 / 60)

typedef struct Tables {
    Paged tables; // of Table, by id
    Paged chunks; // of Block *, each a Chunk, by id
    Numbers table_ids, chunk_ids;
    HashIndex by_components;
    Block *listing; // of Listed: the tables that have rows, in the order that they got their first
    uint32_t listed;
    Stack unsettled; // tables that were made or lost rows since the last tick
} Tables;

typedef struct Staged {
    Paged commands; // of StagedCommand, in arrival order
    size_t command_count;
    Paged fates;          // of Block *, each a Fates, by chunk id
    Paged futures;        // of Block *, by component id: a Side, as the commands will leave it
    Paged withdrawn;      // likewise: the attachments that were staged and then staged for removal
    uint64_t despawns;    // entities that are staged to despawn
    uint64_t changes;     // one for each entity that a command touches
    uint64_t unborn;      // entities that are spawned, and pending
    uint64_t chunk_share; // the chunks that moves may need, in units of 1 / CHUNK_ROWS
    Block *reservation;   // counts against the budget what the moves will allocate
} Staged;

typedef struct Names {
    Paged cells; // of Cell *, by entity number
    HashIndex by_name;
} Names;

typedef struct Sink Sink;

// Who makes a change: a client's id, AUTHOR_SYSTEM plus a system's index, or 0 if it is not known.
typedef uint64_t Author;

#define AUTHOR_SYSTEM ((Author)1 << 63)

typedef struct World {
    Pool *pool;
    // These two are no part of the world's state.
    Sink *sink;    // the first of those that are told of every change, or NULL
    Author author; // of what is being staged, written or applied now
    uint64_t tick;
    uint32_t phase; // orders change stamps within a tick: 0, then one more for each system
    uint64_t epoch;
    uint64_t population; // living entities, without the pending ones
    Schema schema;
    EntityIndex entities;
    Tables tables;
    Paged sides; // of Block *, each a Side, by component id
    Names names;
    Block *spatial_indexes; // an array of SpatialIndex, or NULL
    Staged staged;
    Block *systems; // see sim/systems.h; NULL for none
    Block *globals; // see query/arguments.h; NULL for none
    double dt;      // of the last tick
    uint64_t seed;
    uint64_t random_calls; // the commands that have written with random numbers
} World;

// An empty world whose ids use the slots from `first_slot`, which is at least 1, to `last_slot`.
void world_init(World *world, Pool *pool, uint32_t first_slot, uint32_t last_slot);

void world_hold(const World *world, Hold hold);

// The world as it is now, with no sink. The caller releases it.
World world_retain(const World *world);

static inline void world_release(World *world) {
    world_hold(world, RELEASE);
}

// The memory of its blocks that were made or written after the pool had this version.
size_t world_weigh(const World *world, uint64_t version);

// Releases a world's state and takes over another in its place. The sinks stay.
void world_replace(World *world, World state);

// world_retain for a copy that lives until the arena is reset.
World *world_retain_in(Arena *arena, const World *world);

#endif
