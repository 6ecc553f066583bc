#include "server/watch/row_list.h"

static void close_span(RowList *rows, Span *span) {
    if (span->count == 0) {
        return;
    }
    if (rows->span_count == rows->span_room) {
        rows->span_room = 2 * rows->span_room + 16;
        Span *spans = ARENA_NEW(rows->arena, Span, rows->span_room);
        rows->spans = rows->span_count > 0
                          ? memcpy(spans, rows->spans, rows->span_count * sizeof *spans)
                          : spans;
    }
    rows->spans[rows->span_count++] = *span;
    rows->count += span->count;
    *span = (Span){0};
}

static void add_to_list(RowList *rows, RowRef first, uint64_t bits) {
    if (rows->list.count > CHUNK_ROWS - 64) {
        close_span(rows, &rows->list);
    }
    RowRef *list = rows->list.rows != NULL ? (RowRef *)rows->list.rows
                                           : ARENA_NEW(rows->arena, RowRef, CHUNK_ROWS);
    uint32_t count = rows->list.count;
    while (bits != 0) {
        list[count++] = first + take_lowest_bit(&bits);
    }
    rows->list = (Span){.rows = list, .count = count};
}

void row_list_add(RowList *rows, RowRef first, uint64_t bits) {
    Span *range = &rows->range;
    bool extends_range =
        range->count > 0 && range->first + range->count == first && row_in_chunk(first) > 0;
    if (bits == UINT64_MAX && !extends_range) {
        close_span(rows, range);
        *range = (Span){.first = first, .count = 64};
    } else if (extends_range && (bits & (bits + 1)) == 0) {
        range->count += (uint32_t)__builtin_popcountll(bits);
    } else if (bits != 0) {
        add_to_list(rows, first, bits);
    }
}

Selection row_list_finish(RowList *rows) {
    close_span(rows, &rows->range);
    close_span(rows, &rows->list);
    return (Selection){.count = rows->count, .spans = rows->spans, .span_count = rows->span_count};
}
