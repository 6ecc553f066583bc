// A Column is one field's values, opened for the rows of one selection. It is the only way in which
// commands and programs read and write data. It lives in an arena, and is right until the next tick
// or until that field is next opened for writing.
//
// Once a column is open, any thread may gather from it, and may scatter plain values to rows that
// no other thread uses. Cells, and column_declare_write, are for the loop's thread only.
#ifndef ECSD_STORE_COLUMN_H
#define ECSD_STORE_COLUMN_H

#include "server/store/row_set.h"

typedef struct Column {
    const Field *field;
    Block **blocks; // by chunk; NULL for a chunk that lacks the field
    ChunkId lowest_chunk;
} Column;

// Opens a field in the tables that some rows may lack.
Column column_open_optional(const World *world, Arena *arena, const Selection *selection,
                            const Field *field);

// Fails with `missing_component`, or `pending` if it is staged, unless every row has the field.
// The data of an exclusive relation can be opened too, but only here, for reading.
bool column_open(const World *world, Arena *arena, const Selection *selection, const Field *field,
                 Column *column, Error *err);

// column_open, which also copies the blocks that are shared. Fails with `limit` if the budget has
// no room for the copies, unless `is_in_tick`. A failure changes nothing that a client can see.
bool column_open_writable(World *world, Arena *arena, const Selection *selection,
                          const Field *field, bool is_in_tick, Column *column, Error *err);

// The same, for a field that some rows may lack.
bool column_open_optional_writable(World *world, Arena *arena, const Selection *selection,
                                   const Field *field, bool is_in_tick, Column *column, Error *err);

static inline Block *column_block(const Column *column, RowRef row) {
    return column->blocks[row_chunk(row) - column->lowest_chunk];
}

// One row's value, which the rest of a range follows. Writable if the column was opened so.
static inline char *column_value(const Column *column, RowRef row) {
    return (char *)(column_block(column, row) + 1) +
           (size_t)row_in_chunk(row) * column->field->bytes;
}

// Copies a span's values to `to`, which may be unaligned. Cells are borrowed, not retained.
void column_gather(const Column *column, Span span, void *to);

// Writes to a span the values that start at entity number `first`. Where a row repeats, the last
// value wins.
void column_scatter(const Column *column, Span span, const FieldValues *values, size_t first);

// Whether anything depends on column_declare_write. If not, a writer need not work out its rows.
bool column_write_is_watched(const World *world, const Field *field);

// Whoever changed existing values, by column_scatter or in place, then says which. `written` has a
// byte for each row, or is NULL for all of them.
void column_declare_write(World *world, const Field *field, Span span, const uint8_t *written);

// Writes values to a selection's rows: all of them, or on failure none.
bool columns_write(World *world, Arena *arena, const Selection *selection, Values values,
                   Error *err);

#endif
