#include "server/store/row_set.h"

#include <glib.h>

RowSet row_set_new(Arena *arena, const Selection *selection) {
    return (RowSet){arena, ARENA_ZEROED(arena, RowBits *, selection->chunk_extent),
                    selection->lowest_chunk, selection->chunk_extent};
}

// The bits of a word that stand for the rows from `first` up to `end`. It has at least one.
static uint64_t range_mask(uint32_t word, uint32_t first, uint32_t end) {
    uint32_t low = MAX(first, word * 64) - word * 64;
    uint32_t high = MIN(end - word * 64, 64);
    return UINT64_MAX >> (64 - (high - low)) << low;
}

RowSet row_set_of(Arena *arena, const Selection *selection, bool *has_repeats) {
    RowSet set = row_set_new(arena, selection);
    RowBits *all = ARENA_ZEROED(arena, RowBits, selection->chunk_count);
    for (size_t i = 0; i < selection->chunk_count; i++) {
        set.bits[selection->chunks[i] - set.lowest_chunk] = &all[i];
    }
    uint64_t repeated = 0;
    for (size_t s = 0; s < selection->span_count; s++) {
        const Span span = selection->spans[s];
        for (uint32_t i = 0; span.rows != NULL && i < span.count; i++) {
            RowRef row = span.rows[i];
            RowBits *bits = row_set_bits(&set, row_chunk(row));
            repeated |= bits->words[row_in_chunk(row) / 64] & 1ULL << row % 64;
            bits->words[row_in_chunk(row) / 64] |= 1ULL << row % 64;
            bits->used |= 1ULL << row_in_chunk(row) / 64;
        }
        uint32_t first = row_in_chunk(span.first);
        for (uint32_t word = first / 64; span.rows == NULL && word * 64 < first + span.count;
             word++) {
            RowBits *bits = row_set_bits(&set, row_chunk(span.first));
            uint64_t mask = range_mask(word, first, first + span.count);
            repeated |= bits->words[word] & mask;
            bits->words[word] |= mask;
            bits->used |= 1ULL << word;
        }
    }
    *has_repeats = repeated != 0;
    return set;
}

uint32_t row_bits_list(const RowBits *bits, ChunkId chunk, RowRef *rows) {
    uint32_t count = 0;
    for (uint64_t used = bits->used; used != 0;) {
        uint32_t word = take_lowest_bit(&used);
        for (uint64_t rest = bits->words[word]; rest != 0;) {
            rows[count++] = row_ref(chunk, word * 64 + take_lowest_bit(&rest));
        }
    }
    return count;
}

bool row_bits_cover(const RowBits *bits, uint32_t count) {
    for (uint32_t word = 0; word * 64 < count; word++) {
        if (~bits->words[word] & range_mask(word, 0, count)) {
            return false;
        }
    }
    return true;
}

// Returns how many rows it wrote.
static uint32_t intersect_span(Span span, const RowSet *set, RowRef *rows) {
    uint32_t count = 0;
    if (span.rows != NULL) {
        for (uint32_t i = 0; i < span.count; i++) {
            rows[count] = span.rows[i];
            count += row_set_has(set, span.rows[i]);
        }
        return count;
    }
    const RowBits *bits = row_set_bits(set, row_chunk(span.first));
    uint32_t in_chunk = bits != NULL ? row_bits_list(bits, row_chunk(span.first), rows) : 0;
    for (uint32_t i = 0; i < in_chunk; i++) {
        rows[count] = rows[i];
        count += rows[i] - span.first < span.count;
    }
    return count;
}

Selection selection_intersect(Arena *arena, const Selection *selection, const RowSet *set) {
    Span *spans = ARENA_NEW(arena, Span, selection->span_count);
    size_t span_count = 0;
    RowRef rows[CHUNK_ROWS];
    for (size_t s = 0; s < selection->span_count; s++) {
        uint32_t count = intersect_span(selection->spans[s], set, rows);
        if (count > 0) {
            spans[span_count++] = span_of_rows(
                memcpy(ARENA_NEW(arena, RowRef, count), rows, count * sizeof *rows), count);
        }
    }
    Selection kept = selection_of_spans(arena, spans, span_count);
    kept.is_by_id = selection->is_by_id;
    return kept;
}
