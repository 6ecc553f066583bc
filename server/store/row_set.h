// A RowSet is some of the rows of one selection's chunks, as a bit for each. Work on a set goes
// chunk by chunk and 64 rows at a time, whatever order the rows were named in.
#ifndef ECSD_STORE_ROW_SET_H
#define ECSD_STORE_ROW_SET_H

#include "server/store/selection.h"

#define CHUNK_WORDS (CHUNK_ROWS / 64)

typedef struct RowBits {
    uint64_t used; // a bit for each word that may not be 0
    uint64_t words[CHUNK_WORDS];
} RowBits;

// It takes memory only for the chunks that have rows.
typedef struct RowSet {
    Arena *arena;
    RowBits **bits; // by chunk; NULL where there are none
    ChunkId lowest_chunk;
    uint32_t chunk_extent;
} RowSet;

// An empty set.
RowSet row_set_new(Arena *arena, const Selection *selection);

// All of a selection's rows.
RowSet row_set_of(Arena *arena, const Selection *selection, bool *has_repeats);

static inline RowBits *row_set_bits(const RowSet *set, ChunkId chunk) {
    return set->bits[chunk - set->lowest_chunk];
}

// Returns whether the row was there already. A row outside the selection's window is ignored.
static inline bool row_set_add(RowSet *set, RowRef row) {
    if (row_chunk(row) - set->lowest_chunk >= set->chunk_extent) {
        return false;
    }
    RowBits **bits = &set->bits[row_chunk(row) - set->lowest_chunk];
    if (*bits == NULL) {
        *bits = ARENA_ZEROED(set->arena, RowBits, 1);
    }
    uint32_t word = row_in_chunk(row) / 64;
    bool was_there = (*bits)->words[word] >> row % 64 & 1;
    (*bits)->words[word] |= 1ULL << row % 64;
    (*bits)->used |= 1ULL << word;
    return was_there;
}

static inline bool row_set_has(const RowSet *set, RowRef row) {
    const RowBits *bits = row_set_bits(set, row_chunk(row));
    return bits != NULL && bits->words[row_in_chunk(row) / 64] >> row % 64 & 1;
}

// Takes the lowest bit off a word that is not 0, and returns its number.
static inline uint32_t take_lowest_bit(uint64_t *word) {
    uint32_t bit = (uint32_t)__builtin_ctzl(*word);
    *word &= *word - 1;
    return bit;
}

// Writes a chunk's rows in ascending order, and returns how many there are.
uint32_t row_bits_list(const RowBits *bits, ChunkId chunk, RowRef *rows);

// Whether the first `count` rows are all there.
bool row_bits_cover(const RowBits *bits, uint32_t count);

// The selection's rows that are in a set made for it. A range with none costs nothing.
Selection selection_intersect(Arena *arena, const Selection *selection, const RowSet *set);

#endif
