// Cells that are printed in aligned columns. Start with `{.column_count = n}`, and fill it row by
// row: write a cell's text to `cell`, then end it.
#ifndef ECSD_CLI_GRID_H
#define ECSD_CLI_GRID_H

#include "proto/json.h"

typedef struct GridCell {
    uint32_t size, width;
} GridCell;

typedef struct Grid {
    size_t column_count;
    size_t indent;
    JsonText cell;
    JsonText text;         // of the ended cells, made safe, end to end
    msgpack_sbuffer cells; // a GridCell for each
} Grid;

void grid_write(Grid *grid, const char *text);
void grid_write_text(Grid *grid, const msgpack_object *text);
void grid_end_cell(Grid *grid);

// A whole cell.
void grid_add(Grid *grid, const char *text);

// Prints to standard output, and frees what the grid holds.
void grid_print(Grid *grid);

#endif
