// A Snapshot is the rows and columns of one read, kept as they were. It retains the world's blocks
// and copies none, so two snapshots share whatever was not written between them, and comparing them
// skips it. Nothing needs to be told of a write: every path, a restore too, shows in the blocks.
#ifndef ECSD_WATCH_SNAPSHOT_H
#define ECSD_WATCH_SNAPSHOT_H

#include "server/query/slices.h"

typedef struct Delta Delta;

typedef struct Snapshot {
    Arena arena; // holds all that the members point to
    uint32_t holders;
    uint64_t serial; // is never used twice
    Reader reader;   // with ids
    RowSet rows;
    // Once it has forgotten its values, this is all that it has.
    Block *forgotten_ids;
    Delta *delta; // the last one from here to a later snapshot, or NULL; see delta.h
} Snapshot;

// The caller holds the result, opens its reader in its arena, and then seals it. Until then it has
// no rows and no columns.
Snapshot *snapshot_new(Pool *pool);
void snapshot_seal(Snapshot *snapshot);

static inline Snapshot *snapshot_retain(Snapshot *snapshot) {
    snapshot->holders++;
    return snapshot;
}

// Accepts NULL.
void snapshot_release(Snapshot *snapshot);

// NULL for a chunk that the snapshot has no row of.
static inline const RowBits *snapshot_chunk(const Snapshot *snapshot, ChunkId chunk) {
    const RowSet *rows = &snapshot->rows;
    return chunk - rows->lowest_chunk < rows->chunk_extent ? row_set_bits(rows, chunk) : NULL;
}

// The ids of some rows, or of all of a snapshot's. The caller holds the block.
Block *column_list_ids(Pool *pool, const Column *ids, const Selection *rows);
Block *snapshot_list_ids(const Snapshot *snapshot);

// Lets go of the values. A delta from here then sends every row anew.
void snapshot_forget(Snapshot *snapshot);

static inline bool snapshot_is_forgotten(const Snapshot *snapshot) {
    return snapshot->forgotten_ids != NULL;
}

#endif
