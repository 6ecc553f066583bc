#include "server/base/pool.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(pool);

static size_t expendable_bytes;

static bool give_up_a_mebibyte(void *pool) {
    size_t bytes = MIN(expendable_bytes, MIB);
    expendable_bytes -= bytes;
    pool_refund(pool, bytes);
    return bytes > 0;
}

Test(pool, growth_stops_an_eighth_short_of_the_limit_and_scratch_at_it) {
    Pool pool = {.limit_bytes = 8 * MIB, .used_bytes = 6 * MIB};

    cr_assert(pool_admit(&pool, DEMAND_GROWTH, MIB, &it.err));
    cr_assert(is_refused(pool_admit(&pool, DEMAND_GROWTH, MIB + 1, &it.err), ECSD_LIMIT, "growth"));
    cr_assert(pool_admit(&pool, DEMAND_SCRATCH, 2 * MIB, &it.err));
    cr_assert_not(pool_admit(&pool, DEMAND_SCRATCH, SIZE_MAX, &it.err));
}

Test(pool, a_small_request_is_served_even_beyond_the_limit) {
    cr_assert(
        pool_admit(&(Pool){.limit_bytes = MIB, .used_bytes = GIB}, DEMAND_SCRATCH, KIB, &it.err));
}

Test(pool, reclaims_no_more_than_it_needs_and_nothing_for_the_impossible) {
    Pool pool = {.limit_bytes = 8 * MIB, .used_bytes = 7 * MIB, .reclaim = give_up_a_mebibyte};
    pool.reclaim_context = &pool;
    expendable_bytes = 5 * MIB;

    cr_assert_not(pool_admit(&pool, DEMAND_GROWTH, GIB, &it.err));
    cr_assert(pool_admit(&pool, DEMAND_GROWTH, 2 * MIB, &it.err));
    cr_assert_eq(expendable_bytes, 3 * MIB);
    cr_assert_not(pool_reclaim_down_to(&pool, MIB));
}
