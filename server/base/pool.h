// The Pool is the daemon's memory: the heap that blocks come from, and the budget that they and all
// other large allocations count against.
//
// The budget governs admission only. A command asks before it starts, and then allocates without
// checks, so nothing fails half done. Growth stops at seven eighths of the limit; the rest is
// headroom for requests, replies and ticks.
#ifndef ECSD_BASE_POOL_H
#define ECSD_BASE_POOL_H

#include "server/base/error.h"
#include "server/base/heap.h"

typedef enum Demand {
    DEMAND_GROWTH,  // memory that stays
    DEMAND_SCRATCH, // memory that goes when the request or the tick ends
} Demand;

typedef struct Pool {
    Heap heap;
    size_t used_bytes;
    size_t limit_bytes;
    uint64_t refusals;
    uint64_t last_version; // the source of block versions; it never goes back
    struct {
        uint64_t version;
        size_t bytes;
    } scale; // for weighing blocks
    // Frees something expendable, such as what a stalled reader holds, before a refusal. Returns
    // false when nothing is left. It must not change a world. May be NULL.
    bool (*reclaim)(void *context);
    void *reclaim_context;
} Pool;

void pool_init(Pool *pool, size_t limit_bytes);

// Everything must have been released: a leaked block or cell fails a CHECK.
void pool_destroy(Pool *pool);

// Says whether `bytes` more fit, reclaiming if they do not. Fails with `limit`.
bool pool_admit(Pool *pool, Demand demand, size_t bytes, Error *err);

// Its two halves: the first reclaims nothing, and the second always fails.
bool pool_has_room(const Pool *pool, Demand demand, size_t bytes);
bool pool_refuse(Pool *pool, Demand demand, size_t bytes, Error *err);

static inline bool pool_is_overdrawn(const Pool *pool) {
    return pool->used_bytes > pool->limit_bytes;
}

// Reclaims until at most `bytes` are in use, and says whether it got there.
bool pool_reclaim_down_to(Pool *pool, size_t bytes);

// Count memory that comes from elsewhere than the heap, or that is promised to a later tick.
static inline void pool_charge(Pool *pool, size_t bytes) {
    pool->used_bytes += bytes;
}
static inline void pool_refund(Pool *pool, size_t bytes) {
    pool->used_bytes -= bytes;
}

// Returns free memory to the system. Worth calling when the daemon falls idle.
void pool_trim(Pool *pool);

#endif
