#include "tests/client/fixture.h"

SUITE(request);

static void must_read(const EcsdValue *value, const char *expected) {
    char *json = ecsd_to_json(value);
    cr_assert_str_eq(json, expected, "got %s", json);
    free(json);
}

// Begins a spawn whose one field takes any value.
static EcsdRequest *begin_object(void) {
    must(ecsd_register(client, "Bag", &(EcsdField){"bag", ECSD_OBJECT, {0}, NULL}, 1));
    EcsdRequest *request = ecsd_world_request(client, "spawn", NULL);
    ecsd_put_json(request, "components", "[\"Bag\"]");
    ecsd_begin_map(request, "data");
    return request;
}

static const EcsdValue *echo_object(EcsdRequest *request) {
    ecsd_end(request);
    EcsdEntity id = ecsd_uint(ecsd_get(ecsd_call(request), "entity"));
    must(id && ecsd_update(client, 1, NULL));
    return ecsd_get(ecsd_get(ecsd_get_data(client, ecsd_one(id)), "data"), "Bag.bag");
}

Test(request, each_kind_of_value_goes_there_and_back) {
    EcsdRequest *request = begin_object();
    ecsd_begin_list(request, "bag");
    ecsd_put_nil(request, NULL);
    ecsd_put_bool(request, NULL, true);
    ecsd_put_int(request, NULL, INT64_MIN);
    ecsd_put_uint(request, NULL, UINT64_MAX);
    ecsd_put_float(request, NULL, 0.1);
    ecsd_put_sized_text(request, NULL, "a\0b", 3);
    ecsd_put_json(request, NULL, "{\"k\": [1]}");
    ecsd_end(request);
    const EcsdValue *list = echo_object(request);

    must_read(list, "[null,true,\"-9223372036854775808\",\"18446744073709551615\",0.1,"
                    "\"a\\u0000b\",{\"k\":[1]}]");
    cr_assert(ecsd_kind(ecsd_at(list, 0)) == ECSD_KIND_NIL && ecsd_bool(ecsd_at(list, 1)));
    cr_assert(ecsd_int(ecsd_at(list, 2)) == INT64_MIN && ecsd_uint(ecsd_at(list, 2)) == 0);
    cr_assert(ecsd_uint(ecsd_at(list, 3)) == UINT64_MAX && ecsd_int(ecsd_at(list, 3)) == 0);
    cr_assert(ecsd_float(ecsd_at(list, 4)) == 0.1 && ecsd_float(ecsd_at(list, 2)) == -0x1p63);
    cr_assert(ecsd_size(ecsd_at(list, 5)) == 3 && ecsd_bytes(ecsd_at(list, 5))[2] == 'b');
    cr_assert(ecsd_text_is(ecsd_key_at(ecsd_at(list, 6), 0), "k"));
    cr_assert(!ecsd_at(list, 7) && ecsd_int(ecsd_get(ecsd_get(list, "no"), "such")) == 0);
}

Test(request, a_long_list_of_large_bins_keeps_its_order) {
    enum {
        COUNT = 150,
        BYTES = 17 << 10
    };
    static char bins[COUNT][BYTES];
    EcsdRequest *request = begin_object();
    ecsd_begin_list(request, "bag");
    for (int i = 0; i < COUNT; i++) {
        ecsd_put_bytes(request, NULL, memset(bins[i], i, BYTES), BYTES);
    }
    ecsd_end(request);
    const EcsdValue *list = echo_object(request);

    cr_assert_eq(ecsd_size(list), COUNT);
    for (int i = 0; i < COUNT; i++) {
        cr_assert_eq(ecsd_size(ecsd_at(list, i)), BYTES);
        cr_assert_eq(memcmp(ecsd_bytes(ecsd_at(list, i)), bins[i], BYTES), 0);
    }
}

Test(request, a_mistake_in_building_sends_nothing_and_names_itself) {
    EcsdRequest *request = ecsd_request(client, "update");
    ecsd_begin_map(request, "open");
    must_fail(ecsd_call(request), ECSD_BAD_REQUEST, "lacks its ecsd_end");

    ecsd_end(ecsd_request(client, "update"));
    must_fail(ecsd_call(request), ECSD_BAD_REQUEST, "no map or list to end");

    ecsd_put_int(ecsd_request(client, "update"), NULL, 1);
    must_fail(ecsd_call(request), ECSD_BAD_REQUEST, "needs a key");

    ecsd_put_text(ecsd_request(client, "update"), "world", NULL);
    must_fail(ecsd_call(request), ECSD_BAD_VALUE, "'world' is NULL");

    request = ecsd_request(client, "update");
    for (int depth = 0; depth < 100; depth++) {
        ecsd_begin_map(request, "deeper");
    }
    must_fail(ecsd_call(request), ECSD_LIMIT, "nested too deeply");

    must_fail(ecsd_call_json(client, "update", "{\n dt: 1}"), ECSD_BAD_VALUE, "line 2");
    must_fail(ecsd_call_json(client, "update", "0"), ECSD_BAD_VALUE, "must be a JSON object");
    must_fail(ecsd_despawn(client, ecsd_many(&(EcsdEntity){1}, SIZE_MAX), NULL), ECSD_LIMIT, "GiB");

    ecsd_request(client, "update");
    must(ecsd_call_json(client, "ping", NULL));
    must_fail(ecsd_call(request), ECSD_BAD_REQUEST, "already sent");
    cr_assert_eq(ecsd_uint(ecsd_get(ecsd_call_json(client, "update", NULL), "tick")), 1);
}

Test(request, a_refusal_has_the_daemons_code_and_leaves_the_client_usable) {
    must_fail(ecsd_call_json(client, "pong", NULL), ECSD_UNKNOWN_METHOD, "pong");
    must_fail(ecsd_spawn(client, "Position", 1, NULL, 0, NULL), ECSD_MISSING_FIELD, "position");
    must(ecsd_call_json(client, "ping", NULL));
    cr_assert_eq(ecsd_error(client)->code, ECSD_OK);
}

Test(request, typed_calls_take_entities_through_their_lives) {
    EcsdEntity ids[3];
    size_t count;
    EcsdTick tick;
    spawn_counting(" Position ,Health", 3, ids);
    EcsdValues label = ecsd_each("text", ECSD_STR, (const char *[]){"one", "two"}, 2);
    must(ecsd_add_component(client, ecsd_many(ids, 2), "Label", &label, 1, &count) && count == 2);
    must(ecsd_remove_component(client, ecsd_one(ids[0]), "Health", NULL));
    must(ecsd_clear(client, ecsd_one(ids[2]), &count) && count == 1);
    must(ecsd_update(client, 0.1, &tick) && tick.tick == 2 && tick.applied == 4);

    EcsdValues values[] = {ecsd_same("hp", ECSD_INT8, &(int8_t){-7}, 1),
                           ecsd_same("position", ECSD_FLOAT64, (double[]){1, 2, 0.5}, 3)};
    must(ecsd_set_data(client, ecsd_matching("Health"), values, LENGTH(values)));
    must_read(ecsd_get(ecsd_get_data(client, ecsd_one(ids[1])), "data"),
              "{\"Position.position\":[1.0,2.0,0.5],\"Health.hp\":-7,\"Label.text\":\"two\"}");

    must(ecsd_despawn(client, ecsd_many(NULL, 0), &count) && count == 0);
    must(ecsd_despawn(client, ecsd_matching("Label"), &count) && count == 2);
    must(ecsd_update(client, 0.1, NULL));
    must(ecsd_count(client, ecsd_matching(""), &count) && count == 1);
    must(ecsd_drop_world(client, "test"));
    must_fail(ecsd_update(client, 0.1, NULL), ECSD_UNKNOWN_WORLD, "test");
    must(ecsd_use_world(client, NULL) && ecsd_update(client, 0.1, NULL));
}
