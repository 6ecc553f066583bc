// Reading and writing the data of pairs for a selection of their sources.
#ifndef ECSD_STORE_PAIR_COLUMN_H
#define ECSD_STORE_PAIR_COLUMN_H

#include "server/store/column.h"
#include "server/store/side.h"

// Copies the data of each row's pair into blocks laid out like the rows' chunks, so that it reads
// like any other column. `target` may be 0 for an exclusive relation. If `present` is NULL every
// row needs the pair; otherwise it gets the rows that have it.
bool pair_column_open(const World *world, Arena *arena, const Selection *selection,
                      const Field *field, Entity target, Column *column, RowSet *present,
                      Error *err);

// Finds each row's pair, in an array in the arena, or fails as column_open does.
bool pair_column_find(const World *world, Arena *arena, const Selection *selection,
                      const FieldValues *values, const LinkId **links, Error *err);

// Writes to the pairs that pair_column_find found.
void pair_column_write(World *world, size_t count, const FieldValues *values, const LinkId *links,
                       bool is_reported);

#endif
