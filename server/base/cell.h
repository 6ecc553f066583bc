// A Cell is one value of a `str` or `object` field: immutable, and shared by count. Columns of
// those dtypes hold `Cell *`. A str cell holds its UTF-8 and an object cell its MessagePack.
#ifndef ECSD_BASE_CELL_H
#define ECSD_BASE_CELL_H

#include "server/base/block.h"
#include "server/base/text.h"

typedef struct Cell {
    uint64_t holders;
    Pool *pool;
    uint32_t size;
    char data[];
} Cell;

// Copies the bytes. The caller holds the result.
Cell *cell_new(Pool *pool, Text bytes);

// Both accept NULL, which marks a place in a block that holds no row.
static inline Cell *cell_retain(Cell *cell) {
    if (cell != NULL) {
        cell->holders++;
    }
    return cell;
}
void cell_release(Cell *cell);

// The BlockContents of an array of `Cell *`.
void cells_hold(void *data, size_t bytes, Hold hold);

// What a cell of `size` bytes takes from the budget.
static inline size_t cell_footprint(size_t size) {
    return sizeof(Cell) + size + 16;
}

static inline Text cell_text(const Cell *cell) {
    return (Text){cell->data, cell->size};
}

static inline Text cell_text_or_none(const Cell *cell) {
    return cell != NULL ? cell_text(cell) : (Text){0};
}

#endif
