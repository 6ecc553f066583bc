#include "tests/client/fixture.h"

SUITE(pipeline);

Test(pipeline, fills_in_outputs_and_reports_the_first_failure) {
    EcsdEntity ids[2] = {0};
    size_t count = 0;
    ecsd_pipeline_begin(client);
    must(ecsd_spawn(client, "Health", 1, NULL, 0, &ids[0]));
    must(ecsd_spawn(client, "Helth", 1, NULL, 0, NULL));
    must(ecsd_despawn(client, ecsd_one(999), NULL));
    must(ecsd_spawn(client, "Health", 1, NULL, 0, &ids[1]));
    cr_assert(ecsd_text_is(ecsd_call_json(client, "ping", NULL), "pong"));
    must(ecsd_update(client, 1, NULL) && ecsd_count(client, ecsd_matching("Health"), &count));
    must_fail(ecsd_pipeline_end(client), ECSD_UNKNOWN_COMPONENT, "Helth");
    cr_assert_eq(ecsd_error(client)->request, 1);
    cr_assert(ids[0] && ids[1] && ids[0] != ids[1] && count == 2);
    must(ecsd_update(client, 1, NULL));
}

// Far more goes each way than the sockets and the daemon's outbox hold.
Test(pipeline, cannot_deadlock_under_backpressure) {
    enum {
        ROWS = 10000,
        CALLS = 600
    };
    static EcsdEntity ids[ROWS];
    static float positions[3 * ROWS];
    static EcsdRead reads[CALLS];
    spawn_counting("Position", ROWS, ids);
    EcsdArray array = {"position", ECSD_FLOAT32, 3, positions, NULL};
    ecsd_pipeline_begin(client);
    for (size_t i = 0; i < CALLS; i++) {
        reads[i] = (EcsdRead){.arrays = &array, .array_count = 1, .capacity = ROWS};
        must(ecsd_read(client, ecsd_matching("Position"), &reads[i]));
    }
    for (size_t i = 0; i < CALLS / 2; i++) {
        must(ecsd_count(client, ecsd_many(ids, ROWS), NULL));
    }
    must(ecsd_pipeline_end(client));
    cr_assert(reads[0].found.count == ROWS && reads[CALLS - 1].found.count == ROWS);
    cr_assert(positions[3 * ROWS - 1] == 3 * ROWS - 1);
}

Test(pipeline, inputs_may_be_reused_as_soon_as_a_call_returns) {
    enum {
        ROWS = 10000,
        CALLS = 20000
    };
    static int32_t column[ROWS];
    static EcsdEntity ids[CALLS];
    EcsdValues many = ecsd_each("hp", ECSD_INT32, column, ROWS);
    EcsdValues one = ecsd_each("hp", ECSD_INT32, column, 1);
    ecsd_pipeline_begin(client);
    ecsd_spawn(client, "Health", ROWS, &many, 1, NULL);
    for (column[0] = 0; column[0] < CALLS; column[0]++) {
        ecsd_spawn(client, "Health", 1, &one, 1, &ids[column[0]]);
    }
    ecsd_update(client, 1, NULL);
    must(ecsd_pipeline_end(client));

    static int32_t hp[CALLS];
    EcsdRead read = {&(EcsdArray){"hp", ECSD_INT32, 1, hp, NULL}, 1, .capacity = CALLS, .limit = 1};
    must(ecsd_read(client, ecsd_matching("Health"), &read) && hp[0] == 0);
    read.limit = 0;
    must(ecsd_read(client, ecsd_many(ids, CALLS), &read));
    for (int i = 0; i < CALLS; i++) {
        hp[0] |= hp[i] ^ i;
    }
    cr_assert_eq(hp[0], 0);
}

static void log_reply(void *log, const EcsdValue *result, const EcsdError *err) {
    size_t used = strlen(log);
    snprintf((char *)log + used, 64 - used, "%s;",
             err                            ? ecsd_code_name(err->code)
             : ecsd_text_is(result, "pong") ? "pong"
                                            : "other");
}

Test(pipeline, callbacks_get_replies_in_order_from_poll) {
    char log[64] = "";
    ecsd_pipeline_begin(client);
    must(ecsd_send(ecsd_request(client, "nothing"), log_reply, log));
    must(ecsd_send(ecsd_request(client, "ping"), log_reply, log));
    cr_assert_str_empty(log);
    while (!strstr(log, "pong")) {
        must(ecsd_poll(client, -1));
    }
    cr_assert_str_eq(log, "unknown_method;pong;");
    must(ecsd_poll(client, 1));
    must_fail(ecsd_pipeline_end(client), ECSD_UNKNOWN_METHOD, "nothing");
}

static void call_again(void *succeeded, const EcsdValue *result, const EcsdError *err) {
    *(bool *)succeeded = !result || err || ecsd_update(client, 1, NULL) || ecsd_poll(client, 0);
}

Test(pipeline, a_call_from_a_callback_is_refused) {
    bool succeeded = true;
    must_fail(ecsd_send(ecsd_request(client, "ping"), call_again, &succeeded), ECSD_BAD_REQUEST,
              "callback");
    cr_assert_not(succeeded);
    must(ecsd_update(client, 1, NULL));
}
