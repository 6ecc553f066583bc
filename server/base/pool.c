#include "server/base/pool.h"

#include <malloc.h>

#include "server/base/check.h"
#include "server/base/limits.h"

// Small requests are always served, so that a full daemon can still be inspected and emptied.
#define FREE_SCRATCH_BYTES (256 * KIB)

void pool_init(Pool *pool, size_t limit_bytes) {
    *pool = (Pool){.limit_bytes = limit_bytes};
}

void pool_destroy(Pool *pool) {
    CHECK(pool->used_bytes == 0);
    heap_trim(&pool->heap);
}

bool pool_reclaim_down_to(Pool *pool, size_t bytes) {
    while (pool->used_bytes > bytes) {
        if (pool->reclaim == NULL || !pool->reclaim(pool->reclaim_context)) {
            return false;
        }
    }
    return true;
}

static bool is_trifle(Demand demand, size_t bytes) {
    return demand == DEMAND_SCRATCH && bytes <= FREE_SCRATCH_BYTES;
}

static size_t ceiling_for(const Pool *pool, Demand demand) {
    return pool->limit_bytes - (demand == DEMAND_GROWTH ? pool->limit_bytes / 8 : 0);
}

bool pool_has_room(const Pool *pool, Demand demand, size_t bytes) {
    size_t ceiling = ceiling_for(pool, demand);
    return is_trifle(demand, bytes) || (bytes <= ceiling && pool->used_bytes <= ceiling - bytes);
}

bool pool_admit(Pool *pool, Demand demand, size_t bytes, Error *err) {
    size_t ceiling = ceiling_for(pool, demand);
    return is_trifle(demand, bytes) ||
           (bytes <= ceiling && pool_reclaim_down_to(pool, ceiling - bytes)) ||
           pool_refuse(pool, demand, bytes, err);
}

bool pool_refuse(Pool *pool, Demand demand, size_t bytes, Error *err) {
    pool->refusals++;
    error_set(err, ECSD_LIMIT, "not enough memory: ");
    if (bytes > 0) {
        error_append(err, "this needs %zu bytes, ", bytes);
    }
    error_append(err, "%zu bytes are in use, and --max-memory allows %zu%s", pool->used_bytes,
                 ceiling_for(pool, demand), demand == DEMAND_GROWTH ? " for growth" : "");
    return false;
}

void pool_trim(Pool *pool) {
    heap_trim(&pool->heap);
    malloc_trim(0);
}
