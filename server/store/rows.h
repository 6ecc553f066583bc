// Adding, removing and moving a table's rows. All keep the entity index right for the rows that
// they move. Only rows_append may be used on a table that has unborn rows.
#ifndef ECSD_STORE_ROWS_H
#define ECSD_STORE_ROWS_H

#include "server/store/table.h"

// Adds up to `wanted` unborn rows, as many as fit in one chunk. The caller fills in every column.
Span rows_append(World *world, TableId id, size_t wanted);

// The most memory that appending `count` rows can take.
size_t rows_append_bytes(const World *world, TableId id, size_t count);

// Refuses `more` chunks if the world would have too many.
bool rows_check_chunks(const World *world, size_t more, Error *err);

// Makes a table's unborn rows living.
void rows_admit(World *world, TableId id);

void rows_drop_last(World *world, TableId id, uint32_t count);

// Moves a list of rows of one chunk, in ascending order, to the end of another table, or to nowhere
// if `to` is NO_TABLE. The caller fills in the columns that only `to` has.
void rows_move(World *world, Arena *arena, Span leavers, TableId to);

// Moves all of a chunk's rows as rows_move does, but without copying them. Returns false, having
// done nothing, if the chunk does not suit the other table.
bool rows_hand_over(World *world, ChunkId id, TableId to);

// Frees the spare room of a table that has shrunk to a fraction of one chunk.
void rows_shrink_to_fit(World *world, TableId id);

#endif
