#include "server/store/column.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(column);

static Selection healthy(size_t count) {
    define("[{'name': 'Health', 'fields': [{'name': 'hp', 'dtype': 'int32', 'default': 100}]}]");
    const Entity *ids = spawn("Health", count);
    tick();
    return select_ids(ids, count);
}

static bool write_hp(const Selection *selection, int32_t hp) {
    FieldValues value = {.field = field_named("hp"), .data = &hp};
    return columns_write(&it.world, &it.arena, selection, (Values){&value, 1}, &it.err);
}

static int32_t first_hp(const World *world, const Selection *selection) {
    Column column = column_open_optional(world, &it.arena, selection, field_named("hp"));
    return *(int32_t *)column_value(&column, span_row(selection->spans[0], 0));
}

Test(column, a_write_leaves_a_retained_world_as_it_was_and_copies_only_its_own_block) {
    Selection all = healthy(100 * CHUNK_ROWS);
    Selection one = selection_window(&it.arena, &all, 0, 1);
    const World *before = world_retain_in(&it.arena, &it.world);
    size_t used_bytes = it.pool.used_bytes;

    cr_assert(write_hp(&one, 7));

    cr_assert(it.pool.used_bytes - used_bytes < 128 * KIB);
    cr_assert(first_hp(&it.world, &one) == 7 && first_hp(before, &one) == 100);
}

Test(column, the_copies_that_a_write_forces_count_as_growth) {
    Selection all = healthy(10);
    it.pool.limit_bytes = it.pool.used_bytes;
    cr_assert(write_hp(&all, 7));

    world_retain_in(&it.arena, &it.world);

    cr_assert(is_refused(write_hp(&all, 8), ECSD_LIMIT, "memory"));
    cr_assert_eq(first_hp(&it.world, &all), 7);
}
