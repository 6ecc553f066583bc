#include "server/base/heap.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(heap);

Test(heap, allocations_never_overlap_through_churn) {
    struct {
        uint8_t *data;
        size_t bytes;
    } live[200] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const size_t turns = 5000;
    for (size_t turn = 0; turn < turns + 200; turn++) {
        size_t i = turn < turns ? g_rand_int(random) % 200 : turn - turns;
        if (live[i].data != NULL) {
            cr_assert(live[i].data[0] == i &&
                      memcmp(live[i].data, live[i].data + 1, live[i].bytes - 1) == 0);
            heap_free(&it.pool.heap, live[i].data);
        }
        if (turn % 500 == 0) {
            heap_trim(&it.pool.heap);
        }
        if (turn < turns) {
            size_t most_bytes = (size_t)1 << g_rand_int(random) % 20;
            live[i].bytes = 1 + g_rand_int(random) % most_bytes;
            live[i].data =
                memset(heap_allocate(&it.pool.heap, live[i].bytes), (int)i, live[i].bytes);
        }
    }
}

Test(heap, freed_neighbours_merge_for_a_larger_allocation) {
    Heap heap = {0};
    void *first = heap_allocate(&heap, 64 * KIB);
    void *second = heap_allocate(&heap, 64 * KIB);
    void *fence = heap_allocate(&heap, 64);
    heap_free(&heap, second);
    heap_free(&heap, first);

    cr_assert_eq(heap_allocate(&heap, 100 * KIB), first);
    heap_free(&heap, first);
    heap_free(&heap, fence);
    heap_trim(&heap);
}
