#include "server/net/intake.h"
#include "tests/support/fixture.h"
#include "tests/support/peer.h"

#define PING "\x94\x00\x01\xa4ping\x90"

static Host host;
static Peer peer;
static Intake intake;

static void connect_peer(void) {
    test_host_init(&host, GIB);
    peer_open(&peer, &host);
    intake_init(&intake, &host.pool);
}

static void disconnect_peer(void) {
    inbox_destroy(&intake.inbox);
    peer_close(&peer);
    host_destroy(&host);
}

TestSuite(intake, .init = connect_peer, .fini = disconnect_peer);

static IntakeState deliver(Text bytes) {
    memcpy(intake.inbox.data + intake.inbox.end, bytes.data, bytes.size);
    intake.inbox.end += bytes.size;
    IntakeState state = INTAKE_NEEDS_TURN;
    while (state == INTAKE_NEEDS_TURN) {
        state = intake_run(&intake, &peer.session);
    }
    return state;
}

Test(intake, runs_the_whole_frames_and_waits_for_the_rest) {
    cr_assert_eq(deliver(TEXT(PING PING "\x94\x00\x01\xa4pi")), INTAKE_NEEDS_BYTES);
    cr_assert_eq(host.counters.commands, 2);

    cr_assert_eq(deliver(TEXT("ng\x90")), INTAKE_NEEDS_BYTES);
    cr_assert_eq(host.counters.commands, 3);
}

Test(intake, runs_nothing_after_broken_framing) {
    cr_assert_eq(deliver(TEXT(PING "\xc1" PING)), INTAKE_BROKEN);
    cr_assert_eq(host.counters.commands, 1);
}

Test(intake, holds_requests_back_until_the_replies_are_read) {
    memset(outbox_extend(&peer.session.outbox, 4 * MIB), 0, 4 * MIB);
    cr_assert(deliver(TEXT(PING)) == INTAKE_NEEDS_READER && host.counters.commands == 0);

    peer_read(&peer, SIZE_MAX);

    cr_assert(deliver(TEXT("")) == INTAKE_NEEDS_BYTES && host.counters.commands == 1);
}
