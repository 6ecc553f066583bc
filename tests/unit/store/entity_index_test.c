#include "server/store/entity_index.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(entity_index);

static Entity issue(RowRef row) {
    Entity id = 0;
    entity_index_issue(&it.pool, &it.world.entities, row, 1, &id);
    return id;
}

static void release(Entity id) {
    entity_index_release(&it.pool, &it.world.entities, &id, 1);
}

Test(entity_index, a_stale_id_misses_after_its_slot_is_reused) {
    Entity old = issue(5);
    release(old);
    Entity fresh = issue(6);

    cr_assert_eq(entity_slot(fresh), entity_slot(old));
    cr_assert_null(entity_index_find(&it.world.entities, old));
    cr_assert_eq(entity_index_find(&it.world.entities, fresh)->row, 6);
}

Test(entity_index, a_slot_is_retired_after_its_last_generation) {
    for (size_t generation = 0; generation < 1U << GENERATION_BITS; generation++) {
        release(issue(0));
    }

    cr_assert_eq(issue(0), 2);
}

Test(entity_index, locating_stops_at_the_first_id_that_does_not_live) {
    Entity ids[] = {issue(7), 99, issue(8)};
    RowRef rows[3];

    cr_assert_eq(entity_index_locate(&it.world.entities, ids, 3, rows), 1);
    cr_assert_eq(rows[0], 7);
}
