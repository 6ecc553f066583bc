#include "server/store/selection.h"

#include <glib.h>
#include <inttypes.h>

#include "server/base/check.h"

const Entity *span_ids(const World *world, Span span, Entity *buffer) {
    if (span.rows == NULL) {
        return chunk_ids(chunk_get(world, row_chunk(span.first))) + row_in_chunk(span.first);
    }
    for (uint32_t i = 0; i < span.count; i++) {
        buffer[i] = entity_in_row(world, span.rows[i]);
    }
    return buffer;
}

// How many of a span's rows must be looked at to see all its chunks.
static uint32_t rows_to_visit(Span span) {
    return span.rows != NULL ? span.count : 1;
}

static void list_chunks(Arena *arena, Selection *selection) {
    RowRef lowest = UINT32_MAX;
    RowRef highest = 0;
    for (size_t s = 0; s < selection->span_count; s++) {
        Span span = selection->spans[s];
        const RowRef *rows = span.rows != NULL ? span.rows : &span.first;
        for (uint32_t i = 0; i < rows_to_visit(span); i++) {
            lowest = MIN(lowest, rows[i]);
            highest = MAX(highest, rows[i]);
        }
    }
    ChunkId lowest_chunk = row_chunk(lowest);
    uint32_t extent = row_chunk(highest) - lowest_chunk + 1;
    ChunkId *chunks = ARENA_NEW(arena, ChunkId, MIN(extent, selection->count));
    size_t count = 0;
    if (extent == 1) {
        chunks[count++] = lowest_chunk;
    } else {
        bool *is_listed = ARENA_ZEROED(arena, bool, extent);
        for (size_t s = 0; s < selection->span_count && count < extent; s++) {
            Span span = selection->spans[s];
            for (uint32_t i = 0; i < rows_to_visit(span); i++) {
                ChunkId chunk = row_chunk(span_row(span, i));
                if (!is_listed[chunk - lowest_chunk]) {
                    is_listed[chunk - lowest_chunk] = true;
                    chunks[count++] = chunk;
                }
            }
        }
    }
    selection->chunks = chunks;
    selection->chunk_count = count;
    selection->lowest_chunk = lowest_chunk;
    selection->chunk_extent = extent;
}

Selection selection_of_spans(Arena *arena, const Span *spans, size_t span_count) {
    Selection selection = {.spans = spans, .span_count = span_count};
    for (size_t s = 0; s < span_count; s++) {
        selection.count += spans[s].count;
    }
    if (span_count > 0) {
        list_chunks(arena, &selection);
    }
    return selection;
}

Span span_of_rows(const RowRef *rows, uint32_t count) {
    bool is_range =
        rows[count - 1] - rows[0] == count - 1 && row_chunk(rows[0]) == row_chunk(rows[count - 1]);
    for (uint32_t i = 1; is_range && i < count; i++) {
        is_range = rows[i] == rows[0] + i;
    }
    return (Span){is_range ? NULL : rows, rows[0], count};
}

Selection selection_of_rows(Arena *arena, const RowRef *rows, size_t count) {
    size_t span_count = (count + CHUNK_ROWS - 1) / CHUNK_ROWS;
    Span *spans = ARENA_NEW(arena, Span, span_count);
    for (size_t s = 0; s < span_count; s++) {
        spans[s] =
            span_of_rows(rows + s * CHUNK_ROWS, (uint32_t)MIN(CHUNK_ROWS, count - s * CHUNK_ROWS));
    }
    return selection_of_spans(arena, spans, span_count);
}

bool selection_of_ids(const World *world, Arena *arena, const void *ids, size_t count,
                      Selection *selection, Error *err) {
    RowRef *rows = ARENA_NEW(arena, RowRef, count);
    size_t found = entity_index_locate(&world->entities, ids, count, rows);
    if (found < count) {
        return entity_index_refuse(&world->entities, entity_at(ids, found), err);
    }
    *selection = selection_of_rows(arena, rows, count);
    selection->is_by_id = true;
    selection->ids = ids;
    return true;
}

bool selection_check_born(const World *world, const Selection *selection, Error *err) {
    for (size_t s = 0; world->staged.unborn > 0 && s < selection->span_count; s++) {
        for (uint32_t i = 0; i < selection->spans[s].count; i++) {
            RowRef row = span_row(selection->spans[s], i);
            if (row_is_unborn(world, row)) {
                return FAIL(err, ECSD_PENDING,
                            "entity %" PRIu64 " exists only after the next update",
                            entity_in_row(world, row));
            }
        }
    }
    return true;
}

Selection selection_filter(Arena *arena, const Selection *selection, const uint8_t *keep) {
    Span *spans = ARENA_NEW(arena, Span, selection->span_count);
    size_t span_count = 0;
    for (size_t s = 0; s < selection->span_count; keep += selection->spans[s++].count) {
        Span span = selection->spans[s];
        uint32_t kept = 0;
        for (uint32_t i = 0; i < span.count; i++) {
            kept += keep[i] != 0;
        }
        if (kept == span.count) {
            spans[span_count++] = span;
        } else if (kept > 0) {
            RowRef *rows = ARENA_NEW(arena, RowRef, kept + 1);
            for (uint32_t i = 0, next = 0; i < span.count; i++) {
                rows[next] = span_row(span, i);
                next += keep[i] != 0;
            }
            spans[span_count++] = (Span){.rows = rows, .count = kept};
        }
    }
    Selection filtered = selection_of_spans(arena, spans, span_count);
    filtered.is_by_id = selection->is_by_id;
    return filtered;
}

Selection selection_window(Arena *arena, const Selection *selection, size_t offset, size_t limit) {
    if (offset == 0 && limit >= selection->count) {
        return *selection;
    }
    Span *spans = ARENA_NEW(arena, Span, MIN(limit, selection->span_count));
    size_t span_count = 0;
    for (size_t s = 0; s < selection->span_count && limit > 0; s++) {
        Span span = selection->spans[s];
        uint32_t skipped = (uint32_t)MIN(offset, span.count);
        uint32_t taken = (uint32_t)MIN(limit, span.count - skipped);
        if (taken > 0) {
            spans[span_count++] = span_part(span, skipped, taken);
        }
        offset -= skipped;
        limit -= taken;
    }
    Selection window = selection_of_spans(arena, spans, span_count);
    window.is_by_id = selection->is_by_id;
    return window;
}

RowRef selection_first_in_chunk(const Selection *selection, ChunkId chunk) {
    for (size_t s = 0;; s++) {
        CHECK(s < selection->span_count);
        for (uint32_t i = 0; i < rows_to_visit(selection->spans[s]); i++) {
            if (row_chunk(span_row(selection->spans[s], i)) == chunk) {
                return span_row(selection->spans[s], i);
            }
        }
    }
}
