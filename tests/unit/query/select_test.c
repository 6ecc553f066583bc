#include "server/query/select.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(select);

static Selection matching(const char *json) {
    Match match;
    cr_assert(match_decode(&it.world, &it.arena, parsed(json), &match, &it.err), "%s",
              it.err.message);
    return select_matching(&it.world, &it.arena, &match);
}

Test(select, a_table_that_does_not_match_lends_no_chunk) {
    define("[{'name': 'A'}, {'name': 'B'}]");
    spawn("A", 3 * CHUNK_ROWS);
    spawn("A B", 5);
    tick();

    cr_assert(matching("'A, B'").count == 5 && matching("'A, B'").chunk_count == 1);
    cr_assert_eq(matching("{'without': ['B']}").chunk_count, 3);
}

Test(select, components_that_share_a_bit_of_the_mask_are_told_apart) {
    for (int i = 0; i <= 64; i++) {
        char definition[32];
        g_snprintf(definition, sizeof definition, "[{'name': 'T%d'}]", i);
        define(definition);
    }
    spawn("T0", 1);
    tick();

    cr_assert(matching("'T64'").count == 0 && matching("'T0, !T64'").count == 1);
}

Test(select, holders_include_the_hidden_and_never_the_pending) {
    define("[{'name': 'A'}]");
    spawn("A Disabled", 2);
    tick();
    spawn("A Disabled", 1);

    cr_assert_eq(matching("'A'").count, 0);
    cr_assert_eq(select_holders(&it.world, &it.arena, component_named("A")).count, 2);
}
