#include "server/base/block.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(block);

Test(block, one_holder_writes_in_place_under_a_new_version) {
    Block *block = arena_take(&it.arena, block_new(&it.pool, 100, NULL));
    const void *data = block_data(block);
    uint64_t version = block->version;

    cr_assert_eq(block_writable(&block), data);
    cr_assert(block->version > version && (uintptr_t)data % 64 == 0);
}

Test(block, whoever_writes_to_a_shared_block_gets_a_copy) {
    Block *mine = block_new(&it.pool, 4, NULL);
    memcpy(block_writable(&mine), "old", 4);
    Block *theirs = arena_take(&it.arena, block_retain(mine));

    *(char *)block_writable(&mine) = 'O';

    cr_assert_str_eq(block_data(mine), "Old");
    cr_assert_str_eq(block_data(theirs), "old");
    block_release(mine);
}

Test(block, copying_a_parent_shares_its_children) {
    Block *parent = block_new(&it.pool, sizeof(Cell *), cells_hold);
    Cell *child = *(Cell **)block_writable(&parent) = cell_new(&it.pool, TEXT("x"));
    arena_take(&it.arena, block_retain(parent));

    block_writable(&parent);
    cr_assert_eq(child->holders, 2);

    block_release(parent);
    cr_assert_eq(child->holders, 1);
}

Test(block, reserving_keeps_the_data_and_at_least_doubles) {
    Block *block = NULL;
    memcpy(block_reserve(&it.pool, &block, 4, NULL), "abc", 4);

    cr_assert_str_eq(block_reserve(&it.pool, &block, 5, NULL), "abc");
    cr_assert(block->bytes >= 8);
    block_release(block);
}
