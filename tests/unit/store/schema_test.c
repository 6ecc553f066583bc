#include "server/store/schema.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(schema);

static bool resolves(const char *name, FieldScope scope, const char *expected) {
    const Field *field = NULL;
    return schema_resolve_field(&it.world.schema, &scope, text_from(name), &field, &it.err) &&
           text_equal(cell_text(field->full_name), text_from(expected));
}

Test(schema, a_bare_name_goes_to_the_named_components_before_the_entitys_own) {
    define("[{'name': 'A', 'fields': [{'name': 'x', 'dtype': 'int8'}]},"
           " {'name': 'B', 'fields': [{'name': 'x', 'dtype': 'int8'}]}]");
    ComponentList a = {(ComponentId[]){component_named("A")}, 1};
    ComponentList b = {(ComponentId[]){component_named("B")}, 1};

    cr_assert(resolves("x", (FieldScope){.named = b, .own = a}, "B.x"));
    cr_assert(resolves("x", (FieldScope){.own = a}, "A.x"));
    cr_assert(resolves("A.x", (FieldScope){.named = b}, "A.x"));
    cr_assert(is_refused(resolves("x", (FieldScope){0}, ""), ECSD_UNKNOWN_FIELD, "A.x or B.x"));
}

Test(schema, a_retained_world_does_not_see_later_components) {
    const World *before = world_retain_in(&it.arena, &it.world);

    define("[{'name': 'Late'}]");

    cr_assert_null(schema_find(&before->schema, TEXT("Late")));
    cr_assert_not_null(schema_find(&it.world.schema, TEXT("Late")));
}
