// A Block is a 64-byte-aligned, reference-counted array. Readers share it by count; a block with
// more than one holder is never written.
//
// Blocks may hold other blocks, and a whole world is such a tree. Retaining the root keeps all of
// it as it is now. To write a leaf, make each block on the way down writable, parents first:
// copying a parent is what marks its children as shared.
//
// Counts are not atomic. Other threads may use a block's data, but only the loop retains and
// releases.
#ifndef ECSD_BASE_BLOCK_H
#define ECSD_BASE_BLOCK_H

#include "server/base/pool.h"

// For the few functions whose constant arguments must be folded into their callers' loops.
#define ALWAYS_INLINE inline __attribute__((always_inline))

// How many elements ahead a loop over scattered memory prefetches. A miss takes over 100 ns, and
// the CPU can wait for about a hundred at once.
#define PREFETCH_DISTANCE 64

typedef enum Hold {
    RETAIN,
    RELEASE,
    WEIGH, // holds nothing: adds what is newer than the pool's `scale.version` to its `scale.bytes`
} Hold;

// Retains or releases all that a block's data holds: called when it is copied and when it is freed.
// Zeroed bytes must mean "holds nothing".
typedef void BlockContents(void *data, size_t bytes, Hold hold);

typedef struct Block {
    Pool *pool;
    BlockContents *contents; // NULL for plain bytes
    size_t bytes;
    uint64_t holders;
    uint64_t version; // new with every copy and every block_writable; never used twice
    uint64_t padding;
} Block;

_Static_assert(sizeof(Block) + HEAP_TAG_BYTES == HEAP_ALIGNMENT, "a block's data is aligned");

// The caller holds the result. With `contents` its data is zeroed; without, undefined.
Block *block_new(Pool *pool, size_t bytes, BlockContents *contents);

// These accept NULL.
static inline Block *block_retain(Block *block) {
    if (block != NULL) {
        block->holders++;
    }
    return block;
}
void block_release(Block *block);
void block_hold(Block *block, Hold hold);

// The BlockContents of an array of `Block *`.
void blocks_hold(void *data, size_t bytes, Hold hold);

static inline const void *block_data(const Block *block) {
    return block + 1;
}

// Replaces *block by a copy of `bytes` bytes. Added bytes are as block_new leaves them.
void block_resize(Block **block, size_t bytes);

// Returns memory that only the caller holds, copying *block first if it is shared.
// Pointers taken from *block before this call are dead after it.
static inline void *block_writable(Block **block) {
    if (__builtin_expect((*block)->holders > 1, 0)) {
        block_resize(block, (*block)->bytes);
    }
    (*block)->version = ++(*block)->pool->last_version;
    return *block + 1;
}

// block_writable for a growing array: makes or at least doubles *block if it is NULL or too small.
void *block_reserve(Pool *pool, Block **block, size_t bytes, BlockContents *contents);

#endif
