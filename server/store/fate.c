#include "server/store/fate.h"

void fate_set_rows(World *world, RowWord rows, Fate fate) {
    ChunkId chunk = row_chunk(rows.first);
    Block **block = PAGED_WRITE(Block *, world->pool, &world->staged.fates, chunk, blocks_hold);
    if (*block == NULL) {
        *block = block_new(world->pool, sizeof(Fates), NULL);
        *(Fates *)block_writable(block) = (Fates){.usual = fate};
    }
    Fates *fates = block_writable(block);
    uint32_t word = row_in_chunk(rows.first) / 64;
    fates->is_set[word] |= rows.bits;
    if (fate_equal(fate, fates->usual)) {
        fates->is_unusual[word] &= ~rows.bits;
        return;
    }
    fates = block_reserve(world->pool, block,
                          sizeof *fates + chunk_get(world, chunk)->capacity * sizeof fate, NULL);
    fates->is_unusual[word] |= rows.bits;
    while (rows.bits != 0) {
        fates->unusual[word * 64 + take_lowest_bit(&rows.bits)] = fate;
    }
}
