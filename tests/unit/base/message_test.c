#include "server/base/message.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(message);

Test(message, an_integral_float_is_an_integer_if_it_fits) {
    uint64_t natural = 0;
    int64_t whole = 0;

    cr_assert(message_unsigned(parsed("4294967297.0"), &natural) && natural == 4294967297);
    cr_assert(message_signed(parsed("-3.0"), &whole) && whole == -3);
    cr_assert_not(message_unsigned(parsed("0.5"), &natural));
    cr_assert_not(message_unsigned(parsed("-1"), &natural));
    cr_assert_not(message_unsigned(parsed("18446744073709551616.0"), &natural));
    cr_assert_not(message_signed(parsed("9223372036854775808"), &whole));
}

Test(message, empty_text_is_not_missing_text) {
    Text text;

    cr_assert(message_text(parsed("''"), &text));
    cr_assert_not_null(text.data);
}

Test(message, only_an_empty_list_is_also_a_map) {
    Map map;

    cr_assert(message_map(parsed("[]"), &map) && map.count == 0);
    cr_assert_not(message_map(parsed("[1]"), &map));
}

Test(message, maps_are_equal_in_any_order_and_lists_in_one) {
    cr_assert(
        message_encodings_equal(encoded("[{'a': 1, 'b': 2}]"), encoded("[{'b': 2, 'a': 1}]")));
    cr_assert_not(message_encodings_equal(encoded("{'a': [1, 2]}"), encoded("{'a': [2, 1]}")));
}
