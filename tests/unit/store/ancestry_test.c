#include "server/store/ancestry.h"

#include <criterion/criterion.h>
#include <glib.h>

enum {
    COUNT = 60,
    NONE = COUNT,
};

static bool walk_finds(const uint32_t *parents, uint32_t upper, uint32_t lower) {
    while (lower != NONE && lower != upper) {
        lower = parents[lower];
    }
    return lower == upper;
}

Test(ancestry, agrees_with_walking_up_through_random_relinking) {
    Pool pool;
    pool_init(&pool, SIZE_MAX);
    Ancestry ancestry = {0};
    uint32_t parents[COUNT] = {NONE};
    for (uint32_t child = 1; child < COUNT; child++) {
        parents[child] = child - 1;
        ancestry_start_with(&pool, &ancestry, child, child - 1);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int refused = 0;

    for (int step = 0; step < 20000; step++) {
        uint32_t child = g_rand_int(random) % COUNT;
        uint32_t parent = (child + 1 + g_rand_int(random) % (COUNT - 1)) % COUNT;
        bool loops = walk_finds(parents, child, parent);
        if (ancestry_is_above(&pool, &ancestry, child, parent) != loops) {
            cr_assert_fail("step %d: %u and %u", step, child, parent);
        }
        refused += loops;
        if (parents[child] != NONE && (!loops || step % 20 == 0)) {
            ancestry_cut(&pool, &ancestry, child);
            parents[child] = NONE;
        }
        if (!loops) {
            ancestry_link(&pool, &ancestry, child, parent);
            parents[child] = parent;
        }
    }

    cr_assert(refused > 1000);
    paged_clear(&ancestry.nodes);
    pool_destroy(&pool);
}
