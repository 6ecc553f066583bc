#include "server/base/paged.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(paged);

Test(paged, is_sparse_and_reads_as_zero_where_it_was_never_written) {
    Paged array = {0};
    *PAGED_WRITE(uint64_t, &it.pool, &array, 10000000, NULL) = 7;

    cr_assert_eq(*PAGED_READ(uint64_t, &array, 10000000), 7);
    cr_assert_eq(*PAGED_READ(uint64_t, &array, 10000001), 0);
    cr_assert_eq(*PAGED_READ(uint64_t, &array, UINT32_MAX), 0);
    cr_assert(it.pool.used_bytes < MIB);
    paged_clear(&array);
}

Test(paged, a_copy_keeps_its_values_and_shares_the_pages_that_are_not_written) {
    Stack stack = {0};
    for (uint32_t i = 0; i < 10000; i++) {
        stack_push(&it.pool, &stack, i);
    }
    Stack copy = stack;
    paged_hold(&copy.items, RETAIN);

    stack_pop(&stack);
    stack_push(&it.pool, &stack, 1);

    cr_assert(stack_pop(&stack) == 1 && stack_pop(&copy) == 9999);
    cr_assert_eq(paged_find_page(&stack.items, 0), paged_find_page(&copy.items, 0));
    paged_clear(&stack.items);
    paged_clear(&copy.items);
}

Test(paged, every_write_gives_the_directory_a_new_version) {
    Paged array = {0};
    *PAGED_WRITE(uint32_t, &it.pool, &array, 0, NULL) = 1;
    uint64_t version = array.pages->version;

    *PAGED_WRITE(uint32_t, &it.pool, &array, 0, NULL) = 2;

    cr_assert(array.pages->version > version);
    paged_clear(&array);
}
