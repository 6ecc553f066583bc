#include "server/query/slices.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(slices);

Test(slices, whole_chunks_are_queued_from_their_blocks_in_slices_of_a_mebibyte) {
    const size_t count = 2 * MIB / sizeof(Entity) + 1;
    const Entity *ids = spawn("", count);
    tick();
    Selection all = select_ids(ids, count);
    Reader reader = reader_new(&it.world, &it.arena, &all, NULL, 0, true);
    Outbox outbox;
    outbox_init(&outbox, &it.pool);
    cr_assert_eq(reader_count_slices(&reader), 3);

    reader_write_slice(&reader, &outbox, 0, NULL, NULL);

    cr_assert(outbox_bytes(&outbox) > MIB && outbox_own_bytes(&outbox) < 4 * KIB);
    cr_assert_eq(reader_count_slices(&reader), 2);
    outbox_clear(&outbox);
}
