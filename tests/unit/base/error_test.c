#include "server/base/error.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(error);

Test(error, a_message_grows_at_both_ends_and_is_safe_on_a_terminal) {
    error_set(&it.err, ECSD_BAD_VALUE, "got '%s'", "\x1b[2J\xff");
    error_prepend(&it.err, "hp: ");
    error_append(&it.err, "!");

    cr_assert_str_eq(it.err.message, "hp: got '?[2J?'!");
}

Test(error, a_message_that_is_cut_inside_a_character_is_still_utf8) {
    error_set(&it.err, ECSD_BAD_VALUE, "%*s", (int)sizeof it.err.message, "é");

    cr_assert(text_is_utf8(text_from(it.err.message)));
}
