#include "server/query/point_tree.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(point_tree);

#define COUNT 5000

static float points[COUNT][2];
static bool was_visited[COUNT];

static void visit(void *context, Entity id) {
    (void)context;
    cr_assert_not(was_visited[id - 1]);
    was_visited[id - 1] = true;
}

Test(point_tree, a_search_visits_each_point_in_the_region_once_among_repeats_and_nan) {
    define("[{'name': 'P', 'fields': [{'name': 'at', 'dtype': 'float32', 'shape': [2], 'default': "
           "0}]}]");
    for (int i = 0; i < COUNT; i++) {
        points[i][0] = i % 10 == 0 ? __builtin_nanf("") : (float)(i % 17);
        points[i][1] = (float)(i % 23);
    }
    const Entity *ids = spawn("P", COUNT);
    tick();
    Selection all = select_ids(ids, COUNT);
    FieldValues values = {.field = field_named("at"), .data = points, .each = true};
    cr_assert(columns_write(&it.world, &it.arena, &all, (Values){&values, 1}, &it.err));
    Column column = column_open_optional(&it.world, &it.arena, &all, values.field);
    Block *tree = arena_take(&it.arena, point_tree_new(&it.world, &column, &all));
    Region ball;
    cr_assert(region_decode(values.field, true, parsed("[0, 0]"), parsed("5"), &ball, &it.err));

    point_tree_search(block_data(tree), &ball, visit, NULL);

    for (int i = 0; i < COUNT; i++) {
        cr_assert_eq(was_visited[i],
                     points[i][0] * points[i][0] + points[i][1] * points[i][1] <= 25);
    }
}
