#include <criterion/criterion.h>
#include <math.h>

#include "proto/json.h"
#include "proto/rpc.h"

static msgpack_sbuffer bytes;
static msgpack_packer packer = {&bytes, msgpack_sbuffer_write};
static msgpack_unpacked unpacked;
static JsonText text;

static void free_buffers(void) {
    msgpack_unpacked_destroy(&unpacked);
    free(bytes.data);
    free(text.buffer.data);
}

TestSuite(json, .fini = free_buffers);

// Takes what has been packed.
static const msgpack_object *packed(void) {
    cr_assert_eq(msgpack_unpack_next(&unpacked, bytes.data, bytes.size, NULL),
                 MSGPACK_UNPACK_SUCCESS);
    bytes.size = 0;
    return &unpacked.data;
}

static void pack(const char *json) {
    JsonError err;
    cr_assert(json_read(json, strlen(json), &packer, &err), "%s: %s", json, err.reason);
}

static const msgpack_object *parsed(const char *json) {
    pack(json);
    return packed();
}

static const char *taken(void) {
    json_append(&text, "", 1);
    text.buffer.size = 0;
    return text.buffer.data;
}

static const char *as_value(const msgpack_object *value) {
    json_write_value(&text, value);
    return taken();
}

static const char *as_result(const msgpack_object *value) {
    json_write_result(&text, value, NULL);
    return taken();
}

static void assert_text(const char *actual, const char *expected) {
    cr_assert_str_eq(actual, expected, "got %s, expected %s", actual, expected);
}

static void assert_round_trip(const char *json) {
    assert_text(as_value(parsed(json)), json);
}

Test(json, values_come_back_as_they_were_written) {
    assert_round_trip("[null,true,false,{},[],\"\"]");
    assert_round_trip("[0,-1,9007199254740993,18446744073709551615,-9223372036854775808]");
    assert_round_trip("[1.0,-0.0,0.1,1e+300,2.5e-300]");
    assert_round_trip("[1.7976931348623157e+308,0.30000000000000004]");
    assert_round_trip("{\"1\":\"2 [\\\"3\\\\\",\"k\":[4,{\"-\":-5}],\"K\":6}");
    assert_round_trip("{\"a\\u0000b\":\"\\u0000\\u0000c\\\\u0000\\u0000\"}");
    assert_round_trip("\"é 漢 🙂\\n\\t\\u001b\\u007f\\u009b\"");
}

Test(json, a_file_from_windows_reads_like_a_clean_one) {
    assert_text(as_value(parsed("\xef\xbb\xbf{\r\n \"a\": \"\\ud83d\\ude42\"\r\n}\r\n")),
                "{\"a\":\"🙂\"}");
}

Test(json, an_integer_beyond_64_bits_is_a_float) {
    cr_assert_eq(parsed("18446744073709551616")->type, MSGPACK_OBJECT_FLOAT64);
    cr_assert_eq(parsed("-9223372036854775809")->type, MSGPACK_OBJECT_FLOAT64);
}

Test(json, every_float_survives_a_round_trip) {
    unsigned short seed[3] = {7, 7, 7};
    for (int i = 0; i < 20000; i++) {
        double fraction = erand48(seed) + erand48(seed) / 0x1p48 - 0.5;
        double real = ldexp(fraction, (int)(i % 2 ? nrand48(seed) % 2040 - 1020 : i % 80 - 20));
        msgpack_pack_double(&packer, real);
        const msgpack_object *read = parsed(as_value(packed()));
        cr_assert(read->type == MSGPACK_OBJECT_FLOAT64 && read->via.f64 == real, "%a", real);

        float single = (float)ldexp(fraction, i % 260 - 135);
        msgpack_pack_float(&packer, single);
        cr_assert((float)parsed(as_value(packed()))->via.f64 == single, "%a", single);
    }
}

Test(json, floats_are_short_and_the_non_finite_are_text) {
    const float floats[] = {0.1F, 12.345F, 3, 1e30F, NAN, INFINITY, -INFINITY};
    msgpack_pack_array(&packer, 7);
    for (size_t i = 0; i < 7; i++) {
        msgpack_pack_float(&packer, floats[i]);
    }
    assert_text(as_value(packed()), "[0.1,12.345,3.0,1e+30,\"NaN\",\"Infinity\",\"-Infinity\"]");
}

Test(json, bad_text_is_refused_with_its_place) {
    const struct {
        const char *json, *reason;
        size_t line, column;
    } cases[] = {
        {"", "ends too soon", 1, 1},
        {"{\"é\":\n  [1, oops]}", "unexpected", 2, 7},
        {"\"é\" 2", "more text", 1, 5},
        {"\"a\xff\"", "not UTF-8", 1, 3},
        {"\"\xed\xa0\x80\"", "not UTF-8", 1, 2},
        {"\"\\uZZZZ\"", "hexadecimal", 1, 3},
        {"[1e999]", "too large", 1, 2},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]", "nested", 1, 33},
    };
    JsonError err;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_not(json_read(cases[i].json, strlen(cases[i].json), &packer, &err));
        cr_assert(strstr(err.reason, cases[i].reason) && err.line == cases[i].line &&
                      err.column == cases[i].column,
                  "%s: %s at %zu:%zu", cases[i].json, err.reason, err.line, err.column);
    }
    cr_assert_not(json_read("[\0]\0", 4, &packer, &err));
    cr_assert_not_null(strstr(err.reason, "UTF-16"));
}

Test(json, damaged_text_is_refused_or_read_consistently) {
    const char sound[] =
        "{\"a\\u0000\":[-1.5e3,\"\\\"7\\\\\",null,{\"\\ud83d\\ude42\":true}],\"\":90}";
    unsigned short seed[3] = {1, 2, 3};
    int accepted = 0;
    for (int i = 0; i < 20000; i++) {
        char json[sizeof sound];
        memcpy(json, sound, sizeof sound);
        for (int edits = 1 + i % 3; edits > 0; edits--) {
            json[nrand48(seed) % (sizeof sound - 1)] = sound[nrand48(seed) % (sizeof sound - 1)];
        }
        bytes.size = 0;
        if (json_read(json, sizeof sound - 1, &packer, &(JsonError){0})) {
            char *written = strdup(as_value(packed()));
            assert_round_trip(written);
            free(written);
            accepted++;
        }
    }
    cr_assert(accepted > 1000);
}

Test(json, columns_and_ids_become_lists_by_their_fields) {
    const uint64_t ids[] = {1, UINT64_C(1) << 48};
    const int8_t grid[] = {1, -2, 3, -4, 5, 6, 7, -128};
    const int64_t big[] = {INT64_MIN, 5};
    msgpack_pack_map(&packer, 2);
    pack_string(&packer, "fields");
    pack("[{\"name\":\"ids\",\"dtype\":\"int8\",\"shape\":[2,2]},"
         "{\"name\":\"big\",\"dtype\":\"int64\"},{\"name\":\"any\",\"dtype\":"
         "\"object\"}]");
    pack_string(&packer, "slices");
    msgpack_pack_array(&packer, 1);
    msgpack_pack_map(&packer, 2);
    pack_string(&packer, "ids");
    msgpack_pack_bin_with_body(&packer, ids, sizeof ids);
    pack_string(&packer, "columns");
    msgpack_pack_map(&packer, 3);
    pack_string(&packer, "big");
    msgpack_pack_bin_with_body(&packer, big, sizeof big);
    pack_string(&packer, "ids");
    msgpack_pack_bin_with_body(&packer, grid, sizeof grid);
    pack_string(&packer, "any");
    msgpack_pack_array(&packer, 2);
    msgpack_pack_uint64(&packer, UINT64_MAX);
    msgpack_pack_bin_with_body(&packer, ids, 8);

    assert_text(strstr(as_result(packed()), "\"slices\""),
                "\"slices\":[{\"ids\":[1,281474976710656],\"columns\":{"
                "\"big\":[\"-9223372036854775808\",\"5\"],"
                "\"ids\":[[[1,-2],[3,-4]],[[5,6],[7,-128]]],"
                "\"any\":[18446744073709551615,[1,0,0,0,0,0,0,0]]}}]}");
}

Test(json, an_integer_of_unknown_type_is_text_only_if_a_double_would_round_it) {
    assert_text(as_result(parsed("{\"data\":{\"a\":[9007199254740991,-9007199254740993]}}")),
                "{\"data\":{\"a\":[9007199254740991,\"-9007199254740993\"]}}");
}

Test(json, what_json_lacks_is_still_valid_json) {
    msgpack_pack_map(&packer, 1);
    msgpack_pack_int(&packer, -7);
    msgpack_pack_ext_with_body(&packer, "ab", 2, -1);
    assert_text(as_value(packed()), "{\"-7\":{\"ext\":-1,\"data\":[97,98]}}");
}
