#include "server/base/cell.h"

#include <stdlib.h>

#include "server/base/check.h"

Cell *cell_new(Pool *pool, Text bytes) {
    Cell *cell = malloc(sizeof(Cell) + bytes.size);
    check_allocated(cell != NULL);
    *cell = (Cell){.holders = 1, .pool = pool, .size = (uint32_t)bytes.size};
    if (bytes.size > 0) {
        memcpy(cell->data, bytes.data, bytes.size);
    }
    pool_charge(pool, cell_footprint(bytes.size));
    return cell;
}

void cell_release(Cell *cell) {
    if (cell != NULL && --cell->holders == 0) {
        pool_refund(cell->pool, cell_footprint(cell->size));
        free(cell);
    }
}

void cells_hold(void *data, size_t bytes, Hold hold) {
    Cell **cells = data;
    for (size_t i = 0; i < bytes / sizeof *cells; i++) {
        if (hold == RETAIN) {
            cell_retain(cells[i]);
        } else if (hold == RELEASE) {
            cell_release(cells[i]);
        } else if (cells[i] != NULL && cells[i]->holders == 1) {
            // An older cell is also held by the block that this one was copied from.
            cells[i]->pool->scale.bytes += cell_footprint(cells[i]->size);
        }
    }
}
