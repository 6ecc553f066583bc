#include "server/net/inbox.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(inbox);

static Inbox inbox;

// Receives up to `bytes` of a frame that claims to have `frame_bytes`.
static bool receive(size_t bytes, size_t frame_bytes) {
    while (inbox_pending(&inbox).size < bytes) {
        if (!inbox_make_room(&inbox, frame_bytes, &it.err)) {
            return false;
        }
        size_t count = MIN(bytes - inbox_pending(&inbox).size, inbox.capacity - inbox.end);
        memset(inbox.data + inbox.end, 'x', count);
        inbox.end += count;
    }
    return true;
}

Test(inbox, grows_with_the_bytes_that_arrive_and_not_with_a_claim) {
    inbox_init(&inbox, &it.pool);

    cr_assert(receive(100, 500 * MIB) && inbox_extra_bytes(&inbox) == 0);
    cr_assert(receive(5 * MIB, 500 * MIB) && inbox_extra_bytes(&inbox) <= 20 * MIB);
    inbox_destroy(&inbox);
}

Test(inbox, refuses_early_a_frame_that_the_budget_cannot_hold) {
    it.pool.limit_bytes = 8 * MIB;
    inbox_init(&inbox, &it.pool);

    cr_assert(is_refused(receive(MIB, 9 * MIB), ECSD_LIMIT, "memory"));
    inbox_destroy(&inbox);
}

Test(inbox, shrinking_keeps_what_is_pending) {
    inbox_init(&inbox, &it.pool);
    cr_assert(receive(MIB, MIB));
    inbox_consume(&inbox, MIB - 3);

    inbox_shrink(&inbox);

    cr_assert(inbox_extra_bytes(&inbox) == 0 && text_equal(inbox_pending(&inbox), TEXT("xxx")));
    inbox_destroy(&inbox);
}
