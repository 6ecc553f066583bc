#include "server/query/select.h"

#include "server/query/spatial_index.h"
#include "server/query/terms.h"

// Regions go first, because an index works on whole chunks.
static Selection filter_rows(const World *world, Arena *arena, const Match *match, Selection rows) {
    for (size_t i = 0; i < match->region_count; i++) {
        rows = select_in_region(world, arena, &rows, &match->regions[i]);
    }
    return terms_filter_rows(world, arena, match, &rows);
}

// What a table's mask says about a match, so that most tables are judged without being read.
typedef struct Sieve {
    uint64_t required; // a table that lacks one of these bits is out
    uint64_t doubtful; // one that has them, and none of these, is in
    bool is_always_doubtful;
} Sieve;

static Sieve sieve_of(const World *world, const Match *match) {
    Sieve sieve = {0};
    for (const Term *term = match->terms; term < match->terms + match->term_count; term++) {
        if (term->role == TERM_WITH && !term->is_by_row) {
            sieve.required |= component_bit(term->component);
            // Another component has the same bit.
            sieve.is_always_doubtful |= term->component % 64 + 64 < world->schema.count;
        } else if (term->role == TERM_WITHOUT && !term->is_by_row) {
            sieve.doubtful |= component_bit(term->component);
        }
        sieve.is_always_doubtful |= term->role == TERM_ANY;
    }
    return sieve;
}

static bool accepts_listed(const World *world, const Match *match, Sieve sieve,
                           const Listed *listed) {
    return (listed->mask & sieve.required) == sieve.required &&
           ((!sieve.is_always_doubtful && (listed->mask & sieve.doubtful) == 0) ||
            terms_accept_table(match, table_archetype(world, listed->table)));
}

Selection select_matching(const World *world, Arena *arena, const Match *match) {
    Sieve sieve = sieve_of(world, match);
    Span *spans = ARENA_NEW(arena, Span, numbers_in_use(&world->tables.chunk_ids));
    size_t span_count = 0;
    for (uint32_t i = 0; i < world->tables.listed; i++) {
        const Listed *listed = table_listed(world, i);
        if (!accepts_listed(world, match, sieve, listed)) {
            continue;
        }
        const Table *table = table_get(world, listed->table);
        uint32_t chunk_rows =
            table->chunk_count > 1 ? table_archetype(world, listed->table)->chunk_rows : CHUNK_ROWS;
        for (uint32_t position = 0, left = table->rows; left > 0; position++) {
            uint32_t count = left < chunk_rows ? left : chunk_rows;
            spans[span_count++] = (Span){NULL, row_ref(table_chunk(table, position), 0), count};
            left -= count;
        }
    }
    return filter_rows(world, arena, match, selection_of_spans(arena, spans, span_count));
}

Selection select_among(const World *world, Arena *arena, const Match *match,
                       const Selection *candidates) {
    // For each chunk, how many of its first rows match: the living ones, or none.
    uint32_t *matching = ARENA_NEW(arena, uint32_t, candidates->chunk_extent);
    for (size_t i = 0; i < candidates->chunk_count; i++) {
        const Chunk *chunk = chunk_get(world, candidates->chunks[i]);
        matching[candidates->chunks[i] - candidates->lowest_chunk] =
            terms_accept_table(match, chunk->archetype) ? chunk->count : 0;
    }
    uint8_t *keep = ARENA_NEW(arena, uint8_t, candidates->count);
    for (size_t s = 0, next = 0; s < candidates->span_count; s++) {
        for (uint32_t i = 0; i < candidates->spans[s].count; i++) {
            RowRef row = span_row(candidates->spans[s], i);
            keep[next++] = row_in_chunk(row) < matching[row_chunk(row) - candidates->lowest_chunk];
        }
    }
    return filter_rows(world, arena, match, selection_filter(arena, candidates, keep));
}

Selection select_holders(const World *world, Arena *arena, ComponentId component) {
    Term term = {TERM_WITH, component,
                 .is_by_row = schema_get(&world->schema, component)->storage != STORAGE_TABLE};
    return select_matching(world, arena, &(Match){.terms = &term, .term_count = 1});
}
