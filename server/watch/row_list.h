// A RowList collects distinct rows, in no promised order, as spans: a range where they are dense,
// so that their values can be sent without a copy, and a list elsewhere.
#ifndef ECSD_WATCH_ROW_LIST_H
#define ECSD_WATCH_ROW_LIST_H

#include "server/store/row_set.h"

// Start with `{.arena = arena}`.
typedef struct RowList {
    Arena *arena;
    Span *spans;
    size_t span_count, span_room;
    size_t count;
    Span range, list; // the two that are still growing
} RowList;

// Adds row `first + N` for each bit N.
void row_list_add(RowList *rows, RowRef first, uint64_t bits);

// The selection has only its spans and counts.
Selection row_list_finish(RowList *rows);

#endif
