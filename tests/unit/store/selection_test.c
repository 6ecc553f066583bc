#include "server/store/selection.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(selection);

static Entity entity_at_place(const Selection *selection, size_t place) {
    const Span *span = selection->spans;
    for (; place >= span->count; span++) {
        place -= span->count;
    }
    return entity_in_row(&it.world, span_row(*span, place));
}

Test(selection, consecutive_ids_become_a_range_for_each_chunk) {
    Selection all = select_ids(spawn("", 2 * CHUNK_ROWS), 2 * CHUNK_ROWS);

    cr_assert(all.span_count == 2 && all.spans[0].rows == NULL && all.spans[1].rows == NULL);
    cr_assert(
        is_refused(selection_check_born(&it.world, &all, &it.err), ECSD_PENDING, "entity 1 "));
}

Test(selection, a_filter_and_a_window_keep_the_order_across_chunks) {
    const Entity *ids = spawn("", 9000);
    tick();
    Selection all = select_ids(ids, 9000);
    uint8_t keep[9000];
    for (size_t i = 0; i < sizeof keep; i++) {
        keep[i] = i % 3 == 0;
    }

    Selection thirds = selection_filter(&it.arena, &all, keep);
    Selection window = selection_window(&it.arena, &thirds, 1000, 5000);

    cr_assert_eq(window.count, 2000);
    for (size_t i = 0; i < window.count; i++) {
        cr_assert_eq(entity_at_place(&window, i), ids[3000 + 3 * i]);
    }
}
