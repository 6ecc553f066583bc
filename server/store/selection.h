// A Selection is the rows that a command is about, in order, as a list of spans. It lives in an
// arena and is right until the world's rows next move, which only a tick does.
#ifndef ECSD_STORE_SELECTION_H
#define ECSD_STORE_SELECTION_H

#include "server/store/table.h"

// Consecutive rows become a range, which is read and written without looking at each row.
Span span_of_rows(const RowRef *rows, uint32_t count);

// A span's ids: the chunk's own for a range, or else gathered into `buffer`.
const Entity *span_ids(const World *world, Span span, Entity *buffer);

// How many of a span's rows, from number `first` on, are in one table.
static inline uint32_t span_count_in_table(const World *world, Span span, uint32_t first) {
    TableId table = chunk_get(world, row_chunk(span_row(span, first)))->table;
    uint32_t end = span.rows != NULL ? first + 1 : span.count;
    while (end < span.count && chunk_get(world, row_chunk(span.rows[end]))->table == table) {
        end++;
    }
    return end - first;
}

typedef struct Selection {
    size_t count; // rows
    const Span *spans;
    size_t span_count;
    // Each chunk that has a selected row, once. Their ids lie in a window of `chunk_extent` from
    // `lowest_chunk`, so that an array with an entry for each is small for a small selection.
    const ChunkId *chunks;
    size_t chunk_count;
    ChunkId lowest_chunk;
    uint32_t chunk_extent;
    // The client listed these entities. So one to which a command does not apply is an error, not
    // passed over, and an entity may repeat.
    bool is_by_id;
    const void *ids; // one for each row, perhaps unaligned, if they are at hand; or NULL
} Selection;

// Where the id of the selection's row number `index` is. The rest of its range follows it.
static inline const void *selection_ids_at(const World *world, const Selection *selection,
                                           size_t index, RowRef row) {
    return selection->ids != NULL
               ? (const char *)selection->ids + index * sizeof(Entity)
               : (const char *)(chunk_ids(chunk_get(world, row_chunk(row))) + row_in_chunk(row));
}

// Both borrow their array.
Selection selection_of_spans(Arena *arena, const Span *spans, size_t span_count);
Selection selection_of_rows(Arena *arena, const RowRef *rows, size_t count);

// Selects `count` ids, which may be unaligned; pending entities too. Fails with `unknown_entity`.
bool selection_of_ids(const World *world, Arena *arena, const void *ids, size_t count,
                      Selection *selection, Error *err);

// Fails with `pending` if an entity is spawned but has not seen an `update`.
bool selection_check_born(const World *world, const Selection *selection, Error *err);

// The rows for which `keep`, which has a byte for each row in order, is not 0.
Selection selection_filter(Arena *arena, const Selection *selection, const uint8_t *keep);

// At most `limit` rows, after the first `offset`.
Selection selection_window(Arena *arena, const Selection *selection, size_t offset, size_t limit);

// The first selected row in a chunk that has one. For messages: it searches.
RowRef selection_first_in_chunk(const Selection *selection, ChunkId chunk);

#endif
