#include "server/query/select.h"

static bool accepts(const Match *match, const Archetype *archetype) {
    bool has_alternative = false;
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        bool has = archetype_has(archetype, term->component);
        has_alternative |= has && term->role == TERM_ANY;
        if ((term->role == TERM_WITH && !has) || (term->role == TERM_WITHOUT && has) ||
            (term->ends_choice && !has_alternative)) {
            return false;
        }
        has_alternative &= !term->ends_choice;
    }
    return true;
}

Selection select_matching(const World *world, Arena *arena, const Match *match) {
    uint64_t required = 0;
    for (size_t i = 0; i < match->term_count; i++) {
        required |=
            match->terms[i].role == TERM_WITH ? component_bit(match->terms[i].component) : 0;
    }
    Span *spans = ARENA_NEW(arena, Span, numbers_in_use(&world->tables.chunk_ids));
    size_t span_count = 0;
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        const Listed *listed = table_listed(world, i);
        if ((listed->mask & required) != required ||
            !accepts(match, table_archetype(world, listed->table))) {
            continue;
        }
        const Table *table = table_get(world, listed->table);
        uint32_t chunk_rows = table_archetype(world, listed->table)->chunk_rows;
        for (uint32_t position = 0, left = table->rows; left > 0; position++) {
            uint32_t count = left < chunk_rows ? left : chunk_rows;
            spans[span_count++] = (Span){NULL, row_ref(table_chunk(table, position), 0), count};
            left -= count;
        }
    }
    return selection_of_spans(arena, spans, span_count);
}

Selection select_among(const World *world, Arena *arena, const Match *match,
                       const Selection *candidates) {
    // For each chunk, how many of its first rows match: the living ones, or none.
    uint32_t *matching = ARENA_NEW(arena, uint32_t, candidates->chunk_extent);
    for (size_t i = 0; i < candidates->chunk_count; i++) {
        const Chunk *chunk = chunk_get(world, candidates->chunks[i]);
        matching[candidates->chunks[i] - candidates->lowest_chunk] =
            accepts(match, chunk->archetype) ? chunk->count : 0;
    }
    uint8_t *keep = ARENA_NEW(arena, uint8_t, candidates->count);
    for (size_t s = 0, next = 0; s < candidates->span_count; s++) {
        for (uint32_t i = 0; i < candidates->spans[s].count; i++) {
            RowRef row = span_row(candidates->spans[s], i);
            keep[next++] = row_in_chunk(row) < matching[row_chunk(row) - candidates->lowest_chunk];
        }
    }
    return selection_filter(arena, candidates, keep);
}
