#include "server/store/stamps.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(stage);

// Staging, and what applying it does to tables, flags and change stamps.

static bool edit(const Entity *ids, size_t count, Operation operation, const char *component) {
    Selection selection = select_ids(ids, count);
    Edit change = {.operation = operation, .component = component_named(component)};
    return stage_edit(&it.world, &it.arena, &selection, &change, &count, &it.err);
}

static RowRef row_of(Entity entity) {
    return entity_index_find(&it.world.entities, entity)->row;
}

static const Chunk *chunk_of(Entity entity) {
    return chunk_get(&it.world, row_chunk(row_of(entity)));
}

Test(stage, a_bulk_command_is_one_entry_in_the_buffer) {
    cr_assert(edit(spawn("", 10000), 10000, OPERATION_ADD, "Disabled"));

    cr_assert(it.world.staged.command_count == 2 && it.world.staged.changes == 20000);
}

Test(stage, a_refused_edit_leaves_no_table_behind) {
    Entity ids[] = {*spawn("Prefab", 1), *spawn("Disabled", 1)};

    cr_assert(is_refused(edit(ids, 2, OPERATION_ADD, "Disabled"), ECSD_ALREADY_EXISTS, "entity 2"));
    cr_assert_eq(numbers_in_use(&it.world.tables.table_ids), 2);
}

Test(stage, a_whole_table_moves_without_copying_and_its_old_place_is_reclaimed) {
    const Entity *ids = spawn("", 10000);
    tick();
    const Entity *column = chunk_ids(chunk_of(ids[5000]));

    cr_assert(edit(ids, 10000, OPERATION_ADD, "Disabled"));
    tick();

    cr_assert_eq(chunk_ids(chunk_of(ids[5000])), column);
    cr_assert_eq(numbers_in_use(&it.world.tables.table_ids), 1);
}

Test(stage, a_table_starts_small_and_shrinks_again) {
    cr_assert_eq(chunk_of(*spawn("Prefab", 1))->capacity, 1);
    const Entity *ids = spawn("", 1000);
    tick();

    cr_assert(edit(ids, 999, OPERATION_DESPAWN, "Disabled"));
    tick();

    cr_assert(chunk_of(ids[999])->capacity <= 2);
}

Test(stage, a_flag_moves_no_row) {
    define("[{'name': 'Lit', 'storage': 'flag'}]");
    const Entity *ids = spawn("", 3);
    tick();
    RowRef row = row_of(ids[0]);

    cr_assert(edit(ids, 1, OPERATION_ADD, "Lit"));
    tick();

    cr_assert_eq(row_of(ids[0]), row);
    cr_assert_eq(side_get(&it.world.sides, component_named("Lit"))->bit_count, 1);
}

Test(stage, only_a_tracked_component_is_stamped) {
    define("[{'name': 'Watched', 'track': true}, {'name': 'Plain'}]");
    uint32_t number = entity_number(&it.world.entities, *spawn("Watched Plain", 1));
    tick();

    Stamp stamp =
        stamp_get(side_get(&it.world.sides, component_named("Watched")), STAMP_ADDED, number);

    cr_assert(period_holds((Period){true, stamp_after_tick(0)}, &it.world, stamp));
    cr_assert_not(period_holds((Period){true, stamp_after_tick(1)}, &it.world, stamp));
    cr_assert_eq(side_get(&it.world.sides, component_named("Plain")), &EMPTY_SIDE);
}
