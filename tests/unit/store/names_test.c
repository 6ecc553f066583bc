#include "server/store/names.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(names);

Test(names, a_new_name_frees_the_old_one_but_not_in_a_retained_world) {
    Entity entity = *spawn("", 1);
    name_set(&it.world, entity, TEXT("old"));
    const World *before = world_retain_in(&it.arena, &it.world);

    name_set(&it.world, entity, TEXT("new"));

    cr_assert_eq(entity_find_named(&it.world, TEXT("new")), entity);
    cr_assert_eq(entity_find_named(&it.world, TEXT("old")), 0);
    cr_assert_eq(entity_find_named(before, TEXT("old")), entity);
}

Test(names, digits_are_an_id_and_anything_else_a_name) {
    Entity entity = 0;

    cr_assert(entity_resolve_text(&it.world, TEXT("4294967297"), &entity, &it.err) &&
              entity == 4294967297);
    cr_assert(is_refused(entity_resolve_text(&it.world, TEXT("12a"), &entity, &it.err),
                         ECSD_NOT_FOUND, "12a"));
}
