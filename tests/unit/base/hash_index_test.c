#include "server/base/hash_index.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(hash_index);

// Few hashes, at both ends of the buckets, so that runs collide and wrap around.
static uint32_t hash_of(uint32_t number) {
    return number % 7 - 3;
}

static bool has(const HashIndex *index, uint32_t number) {
    HashSearch search = {.hash = hash_of(number)};
    bool found = false;
    while (!found && hash_index_next(index, &search)) {
        found = search.found == number;
    }
    return found;
}

Test(hash_index, finds_what_is_left_after_removals_and_a_copy_finds_it_all) {
    HashIndex index = {0};
    cr_assert_not(has(&index, 0));
    for (uint32_t number = 0; number < 300; number++) {
        hash_index_insert(&it.pool, &index, hash_of(number), number);
    }
    HashIndex copy = index;
    paged_hold(&copy.buckets, RETAIN);

    for (uint32_t number = 0; number < 300; number += 3) {
        hash_index_remove(&it.pool, &index, hash_of(number), number);
    }

    for (uint32_t number = 0; number < 300; number++) {
        cr_assert(has(&index, number) == (number % 3 != 0) && has(&copy, number));
    }
    paged_clear(&index.buckets);
    paged_clear(&copy.buckets);
}
