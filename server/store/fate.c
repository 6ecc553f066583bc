#include "server/store/fate.h"

static void hold_fates_page(void *data, size_t bytes, Hold hold) {
    ChunkFates *fates = data;
    for (size_t i = 0; i < bytes / sizeof *fates; i++) {
        if (fates[i].rows != NULL) {
            block_hold(fates[i].rows, hold);
        }
    }
}

static ChunkFates *fates_writable(World *world, ChunkId chunk) {
    return PAGED_WRITE(ChunkFates, world->pool, &world->staged.fates, chunk, hold_fates_page);
}

static void make_room(World *world, ChunkId chunk, ChunkFates *fates) {
    bool is_new = fates->rows == NULL;
    RowFates *rows =
        block_reserve(world->pool, &fates->rows,
                      sizeof(RowFates) + chunk_get(world, chunk)->capacity * sizeof(Fate), NULL);
    if (is_new) {
        memset(rows->is_set, 0, sizeof rows->is_set);
    }
}

void fate_set_row(World *world, RowRef ref, Fate fate) {
    ChunkFates *fates = fates_writable(world, row_chunk(ref));
    uint32_t row = row_in_chunk(ref);
    if (fates->rows == NULL || fates->rows->bytes <= sizeof(RowFates) + row * sizeof(Fate)) {
        make_room(world, row_chunk(ref), fates);
    }
    RowFates *rows = block_writable(&fates->rows);
    rows->is_set[row / 64] |= 1ULL << row % 64;
    rows->fates[row] = fate;
}

void fate_set_chunk(World *world, ChunkId chunk, Fate fate) {
    ChunkFates *fates = fates_writable(world, chunk);
    fates->shared = fate;
    fates->has_shared = true;
}
