// An entity's Fate is what the staged commands will have made of it. Staging checks a command
// against it in constant time, and never scans the command buffer.
//
// Rows do not move between ticks, so fates are kept by row. A chunk whose living rows all share one
// has it once, which makes a command on a whole table cost nothing for each entity.
#ifndef ECSD_STORE_FATE_H
#define ECSD_STORE_FATE_H

#include "server/store/table.h"

typedef struct Fate {
    TableId future; // NO_TABLE if it is staged to despawn
    // The table of all the components that it has had since the last tick, counting staged ones.
    // That tells removing a component twice from removing one that it never had.
    TableId ever;
} Fate;

typedef struct RowFates {
    uint64_t is_set[CHUNK_ROWS / 64]; // only this is zeroed: a fate is undefined until it is set
    Fate fates[];
} RowFates;

typedef struct ChunkFates {
    Block *rows; // a RowFates, or NULL; it overrides `shared`
    Fate shared; // of the living rows
    bool has_shared;
} ChunkFates;

static inline const ChunkFates *fates_of_chunk(const World *world, ChunkId chunk) {
    return PAGED_READ(ChunkFates, &world->staged.fates, chunk);
}

static inline Fate fate_of_row(const World *world, RowRef ref) {
    const ChunkFates *fates = fates_of_chunk(world, row_chunk(ref));
    uint32_t row = row_in_chunk(ref);
    if (fates->rows != NULL) {
        const RowFates *rows = block_data(fates->rows);
        if (rows->is_set[row / 64] >> row % 64 & 1) {
            return rows->fates[row];
        }
    }
    const Chunk *chunk = chunk_get(world, row_chunk(ref));
    return fates->has_shared && row < chunk->count ? fates->shared
                                                   : (Fate){chunk->table, chunk->table};
}

void fate_set_row(World *world, RowRef ref, Fate fate);

// For all the living rows of a chunk in which no row has a fate of its own.
void fate_set_chunk(World *world, ChunkId chunk, Fate fate);

#endif
