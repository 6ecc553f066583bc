#include "server/command/commands.h"
#include "tests/support/fixture.h"
#include "tests/support/peer.h"

static Host host;
static Peer first, second;

static void connect_peers(void) {
    fixture_open();
    test_host_init(&host, GIB);
    peer_open(&first, &host);
    peer_open(&second, &host);
}

static void disconnect_peers(void) {
    peer_close(&first);
    peer_close(&second);
    host_destroy(&host);
    fixture_close();
}

TestSuite(session, .init = connect_peers, .fini = disconnect_peers);

static EcsdCode call(Peer *peer, const char *method, const char *json) {
    return peer_call(peer, method, encoded(json)).code;
}

Test(session, a_guest_is_trusted_once_it_gives_the_token) {
    first.session.is_trusted = false;

    cr_assert_eq(call(&first, "hello", "{'token': 'barley'}"), ECSD_UNAUTHORIZED);
    cr_assert_eq(call(&first, "ping", "{}"), ECSD_UNAUTHORIZED);
    cr_assert_eq(call(&first, "hello", "{'token': '" TEST_TOKEN "'}"), ECSD_OK);
    cr_assert_eq(call(&first, "ping", "{}"), ECSD_OK);
}

Test(session, a_failure_takes_back_the_part_of_the_result_that_was_packed) {
    cr_assert_eq(call(&first, "batch", "{'calls': [['describe_world'], ['count']]}"),
                 ECSD_BAD_REQUEST);
}

Test(session, a_long_call_is_suspended_while_others_run_and_then_finishes) {
    peer_send(&first, "update", encoded("{'steps': 1000}"));
    cr_assert(session_is_suspended(&first.session));

    cr_assert_eq(call(&second, "spawn", "{'components': []}"), ECSD_OK);
    Response response = peer_receive(&first);

    cr_assert(entry_number(&response.result, "tick") == 1000 &&
              entry_number(&response.result, "applied") == 1);
}

Test(session, abandoning_a_reply_frees_what_it_kept_of_a_dropped_world) {
    call(&first, "spawn", "{'components': [], 'count': 500000}");
    call(&first, "update", "{}");
    peer_send(&first, "query", encoded("{'match': {}, 'format': 'rows'}"));
    cr_assert_eq(call(&second, "drop_world", "{'world': 'default'}"), ECSD_OK);
    cr_assert(host.pool.used_bytes > 3 * MIB);

    session_abandon_replies(&first.session);

    cr_assert(host.pool.used_bytes < MIB);
}

Test(session, every_command_that_enters_a_world_takes_its_name_first) {
    for (const Command *const *command = COMMANDS; *command != NULL; command++) {
        const Param *world = (*command)->params.items;
        cr_assert(!((*command)->flags & COMMAND_IN_WORLD) ||
                      (text_equal(world->name, TEXT("world")) && world->offset == 0),
                  "%s", (*command)->name.data);
    }
}
