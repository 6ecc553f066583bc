#include "server/store/links.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(links);

static Links graph;

static bool is_two(const void *context, uint32_t number) {
    (void)context;
    return number == 2;
}

Test(links, both_directions_keep_the_order_of_linking_through_a_removal) {
    LinkId first = links_add(&it.pool, &graph, 1, 9);
    LinkId middle = links_add(&it.pool, &graph, 1, 8);
    LinkId last = links_add(&it.pool, &graph, 1, 7);
    LinkId other = links_add(&it.pool, &graph, 2, 8);

    links_remove(&it.pool, &graph, middle);

    cr_assert(links_first(&graph, SOURCE, 1) == first &&
              link_get(&graph, first)->next[SOURCE] == last);
    cr_assert(links_first(&graph, TARGET, 8) == other && links_count(&graph) == 3);
    cr_assert(links_find(&graph, 1, 7) == last && links_find(&graph, 1, 8) == 0);
    links_hold(&graph, RELEASE);
}

Test(links, a_loop_is_found_at_any_distance_but_not_through_what_is_gone) {
    for (uint32_t child = 1; child < 100000; child++) {
        links_add(&it.pool, &graph, child, child - 1);
    }

    cr_assert(links_would_loop(&graph, 5, 5, &(LoopSearch){0}));
    cr_assert(links_would_loop(&graph, 0, 99999, &(LoopSearch){0}));
    cr_assert_not(links_would_loop(&graph, 99999, 0, &(LoopSearch){0}));
    cr_assert_not(links_would_loop(&graph, 0, 99999, &(LoopSearch){.is_gone = is_two}));
    links_hold(&graph, RELEASE);
}

Test(links, a_search_through_many_diamonds_visits_each_entity_once) {
    // Two ladders, each with 2^60 paths from its top to its bottom.
    for (uint32_t top = 0; top <= 1000; top += 1000) {
        for (uint32_t rung = top; rung < top + 120; rung += 2) {
            for (uint32_t i = 0; i < 4; i++) {
                links_add(&it.pool, &graph, rung + i / 2, rung + 2 + i % 2);
            }
        }
    }

    cr_assert_not(links_would_loop(&graph, 120, 1000, &(LoopSearch){0}));
    cr_assert(links_would_loop(&graph, 120, 0, &(LoopSearch){0}));
    links_hold(&graph, RELEASE);
}
