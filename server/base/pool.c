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

bool pool_admit(Pool *pool, Demand demand, size_t bytes, Error *err) {
    if (demand == DEMAND_SCRATCH && bytes <= FREE_SCRATCH_BYTES) {
        return true;
    }
    size_t ceiling = pool->limit_bytes - (demand == DEMAND_GROWTH ? pool->limit_bytes / 8 : 0);
    return (bytes <= ceiling && pool_reclaim_down_to(pool, ceiling - bytes)) ||
           FAIL(err, ECSD_LIMIT,
                "not enough memory: this needs %zu bytes, %zu are in use, and --max-memory "
                "allows %zu%s",
                bytes, pool->used_bytes, ceiling, demand == DEMAND_GROWTH ? " for growth" : "");
}

void pool_trim(Pool *pool) {
    heap_trim(&pool->heap);
    malloc_trim(0);
}
