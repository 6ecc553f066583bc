#include "server/base/outbox.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(outbox);

static Outbox outbox;

static Block *queue_head_block_and_tail(void) {
    Block *block = arena_take(&it.arena, block_new(&it.pool, 100 * KIB, NULL));
    memset(block_writable(&block), 'b', block->bytes);
    outbox_init(&outbox, &it.pool);
    outbox_write(&outbox, "head", 4);
    outbox_share(&outbox, block, block_data(block), block->bytes);
    outbox_write(&outbox, "tail", 4);
    return block;
}

static bool takes(const char *expected) {
    char taken[16] = "";
    outbox_take(&outbox, taken, strlen(expected));
    return strcmp(taken, expected) == 0;
}

Test(outbox, holds_a_large_block_uncopied_until_its_last_byte_is_sent) {
    Block *block = queue_head_block_and_tail();
    cr_assert(outbox_bytes(&outbox) == block->bytes + 8 && outbox_own_bytes(&outbox) < KIB);

    cr_assert(takes("headb"));
    outbox_consume(&outbox, block->bytes - 2);
    cr_assert_eq(block->holders, 2);

    cr_assert(takes("btail"));
    cr_assert_eq(block->holders, 1);
}

Test(outbox, truncating_takes_back_copies_and_shares_alike) {
    Block *block = queue_head_block_and_tail();

    outbox_truncate(&outbox, 2);
    outbox_write(&outbox, "y!", 2);

    cr_assert_eq(block->holders, 1);
    cr_assert(takes("hey!") && outbox_bytes(&outbox) == 0);
}
