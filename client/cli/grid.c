#include "client/cli/grid.h"

#include <stdio.h>

#include "client/cli/terminal.h"

enum {
    GAP = 2,
    // A wider cell pushes the rest of its own row along, and leaves the other rows alone.
    MAX_COLUMN_WIDTH = 80,
};

void grid_write(Grid *grid, const char *text) {
    json_append(&grid->cell, text, strlen(text));
}

void grid_write_text(Grid *grid, const msgpack_object *text) {
    json_append(&grid->cell, result_text(text).ptr, result_text(text).size);
}

void grid_end_cell(Grid *grid) {
    msgpack_sbuffer *written = &grid->cell.buffer;
    size_t start = grid->text.buffer.size;
    size_t width = written->size ? terminal_append(&grid->text, written->data, written->size) : 0;
    GridCell cell = {(uint32_t)(grid->text.buffer.size - start), (uint32_t)width};
    require_memory(!grid->cell.out_of_memory &&
                   msgpack_sbuffer_write(&grid->cells, (const char *)&cell, sizeof cell) == 0);
    written->size = 0;
}

void grid_add(Grid *grid, const char *text) {
    grid_write(grid, text);
    grid_end_cell(grid);
}

// Returns the text of the next row.
static const char *print_row(const Grid *grid, const GridCell *cells, const size_t *widths,
                             const char *text) {
    size_t owed_spaces = grid->indent;
    for (size_t column = 0; column < grid->column_count; column++) {
        GridCell cell = cells[column];
        if (cell.size > 0) {
            for (; owed_spaces > 0; owed_spaces--) {
                putchar_unlocked(' ');
            }
            fwrite_unlocked(text, 1, cell.size, stdout);
            text += cell.size;
        }
        owed_spaces += GAP + (cell.width < widths[column] ? widths[column] - cell.width : 0);
    }
    putchar_unlocked('\n');
    return text;
}

void grid_print(Grid *grid) {
    const GridCell *cells = (const GridCell *)grid->cells.data;
    size_t cell_count = grid->cells.size / sizeof *cells;
    size_t *widths = calloc(grid->column_count + 1, sizeof *widths);
    require_memory(widths != NULL);
    for (size_t i = 0; i < cell_count; i++) {
        size_t *width = &widths[i % grid->column_count];
        if (cells[i].width > *width && cells[i].width <= MAX_COLUMN_WIDTH) {
            *width = cells[i].width;
        }
    }
    const char *text = grid->text.buffer.data;
    for (size_t i = 0; i < cell_count; i += grid->column_count) {
        text = print_row(grid, cells + i, widths, text);
    }
    free(widths);
    free(grid->cells.data);
    free(grid->text.buffer.data);
    free(grid->cell.buffer.data);
}
