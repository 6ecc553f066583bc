// An entity's Fate is what the staged commands will have made of it in the tables. Staging checks a
// command against it in constant time, and never scans the command buffer.
//
// Rows do not move between ticks, so fates are kept by row, and are read and set for the rows of
// one word of a RowSet at a time.
#ifndef ECSD_STORE_FATE_H
#define ECSD_STORE_FATE_H

#include "server/store/row_set.h"

typedef struct Fate {
    TableId future; // NO_TABLE if it is staged to despawn
    // The table of all the components that it has had since the last tick, counting staged ones.
    // That tells removing a component twice from removing one that it never had.
    TableId ever;
} Fate;

static inline bool fate_equal(Fate a, Fate b) {
    return a.future == b.future && a.ever == b.ever;
}

// A chunk's fates. Most of its rows that have one got it from the same command, so the first fate
// is kept once. A row with none stays in its table.
typedef struct Fates {
    Fate usual;
    uint64_t is_set[CHUNK_WORDS];
    uint64_t is_unusual[CHUNK_WORDS];
    Fate unusual[]; // as long as it needs to be; an entry is undefined without its bit
} Fates;

// Some of the 64 rows from `first`, which is a multiple of 64.
typedef struct RowWord {
    RowRef first;
    uint64_t bits;
} RowWord;

// Returns the fate of the first of some rows, and keeps only rows that share it.
static inline Fate fate_of_rows(const World *world, RowWord *rows) {
    const Block *block = *PAGED_READ(Block *, &world->staged.fates, row_chunk(rows->first));
    const Fates *fates = block != NULL ? block_data(block) : NULL;
    uint32_t word = row_in_chunk(rows->first) / 64;
    uint64_t lowest = rows->bits & -rows->bits;
    if (fates == NULL || !(fates->is_set[word] & lowest)) {
        rows->bits &= fates != NULL ? ~fates->is_set[word] : UINT64_MAX;
        TableId table = chunk_get(world, row_chunk(rows->first))->table;
        return (Fate){table, table};
    }
    if (!(fates->is_unusual[word] & lowest)) {
        rows->bits &= fates->is_set[word] & ~fates->is_unusual[word];
        return fates->usual;
    }
    rows->bits = lowest;
    return fates->unusual[word * 64 + take_lowest_bit(&lowest)];
}

static inline Fate fate_of_row(const World *world, RowRef row) {
    return fate_of_rows(world, &(RowWord){row & ~63U, 1ULL << row % 64});
}

void fate_set_rows(World *world, RowWord rows, Fate fate);

#endif
