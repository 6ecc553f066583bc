// How one snapshot differs from an earlier one of the same fields.
//
// Most entities are in the row that they were in, so the two are compared chunk by chunk, 64 rows
// at a time, and only where their blocks differ. The rest have left, entered or moved, which
// joining them by id tells apart. An entity whose optional columns came or went both leaves and
// enters.
#ifndef ECSD_WATCH_DIFFERENCE_H
#define ECSD_WATCH_DIFFERENCE_H

#include "server/watch/snapshot.h"

// Column N is bit N % 64. With more columns than bits, some unchanged ones are sent too.
typedef uint64_t ColumnMask;

// Beyond this many combinations of changed columns, a row counts as changed in all.
#define MOST_CHANGE_GROUPS 32

static inline ColumnMask column_bit(size_t column) {
    return (ColumnMask)1 << column % 64;
}

typedef struct ChangeGroup {
    ColumnMask columns;
    Selection rows;
} ChangeGroup;

// Its rows are the later snapshot's, and its selections have only spans and counts.
typedef struct Difference {
    Block *left; // of Entity; held by the arena
    size_t left_count;
    Selection entered;
    ChangeGroup changed[MOST_CHANGE_GROUPS];
    size_t group_count;
} Difference;

// Whether the two have the same fields, and the earlier still has their values.
bool snapshots_are_comparable(const Snapshot *before, const Snapshot *after);

// If they are not comparable, all of `before` leaves and all of `after` enters.
Difference difference_find(Arena *arena, const Snapshot *before, const Snapshot *after);

#endif
