#include "server/base/block.h"

#include <glib.h>
#include <string.h>

static Block *allocate(Pool *pool, size_t bytes, BlockContents *contents) {
    Block *block = heap_allocate(&pool->heap, sizeof(Block) + bytes);
    pool_charge(pool, heap_footprint(sizeof(Block) + bytes));
    *block = (Block){
        .pool = pool,
        .contents = contents,
        .bytes = bytes,
        .holders = 1,
        .version = ++pool->last_version,
    };
    return block;
}

Block *block_new(Pool *pool, size_t bytes, BlockContents *contents) {
    Block *block = allocate(pool, bytes, contents);
    if (contents != NULL) {
        memset(block + 1, 0, bytes);
    }
    return block;
}

void block_release(Block *block) {
    if (block == NULL || --block->holders > 0) {
        return;
    }
    if (block->contents != NULL) {
        block->contents(block + 1, block->bytes, RELEASE);
    }
    pool_refund(block->pool, heap_footprint(sizeof(Block) + block->bytes));
    heap_free(&block->pool->heap, block);
}

// Writing a block renews the version of every block above it, so an old one has nothing new below.
static void weigh(Block *block) {
    if (block != NULL && block->version > block->pool->scale.version) {
        block->pool->scale.bytes += heap_footprint(sizeof(Block) + block->bytes);
        if (block->contents != NULL) {
            block->contents(block + 1, block->bytes, WEIGH);
        }
    }
}

void block_hold(Block *block, Hold hold) {
    if (hold == RETAIN) {
        block_retain(block);
    } else if (hold == RELEASE) {
        block_release(block);
    } else {
        weigh(block);
    }
}

void blocks_hold(void *data, size_t bytes, Hold hold) {
    Block **blocks = data;
    for (size_t i = 0; i < bytes / sizeof *blocks; i++) {
        if (blocks[i] != NULL) {
            block_hold(blocks[i], hold);
        }
    }
}

void block_resize(Block **block, size_t bytes) {
    Block *old = *block;
    Block *copy = allocate(old->pool, bytes, old->contents);
    size_t kept = MIN(bytes, old->bytes);
    memcpy(copy + 1, old + 1, kept);
    if (copy->contents != NULL) {
        memset((char *)(copy + 1) + kept, 0, bytes - kept);
        copy->contents(copy + 1, kept, RETAIN);
    }
    block_release(old);
    *block = copy;
}

void *block_reserve(Pool *pool, Block **block, size_t bytes, BlockContents *contents) {
    if (*block == NULL) {
        *block = block_new(pool, bytes, contents);
    } else if ((*block)->bytes < bytes) {
        block_resize(block, MAX(bytes, 2 * (*block)->bytes));
    }
    return block_writable(block);
}
