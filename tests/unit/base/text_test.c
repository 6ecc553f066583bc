#include "server/base/text.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(text);

static bool suggests(const char *typed, const char *expected) {
    Suggestion suggestion = {.typed = text_from(typed)};
    suggestion_offer(&suggestion, TEXT("Velocity"));
    suggestion_offer(&suggestion, TEXT("Position"));
    suggestion_offer(&suggestion, TEXT("Positions"));
    return text_equal(suggestion.nearest, text_from(expected));
}

Test(text, utf8_may_hold_a_zero_byte_but_no_broken_character) {
    cr_assert(text_is_utf8(TEXT("a\0é")));
    cr_assert_not(text_is_utf8(TEXT("a\0\xc3")));
    cr_assert_not(text_is_utf8(TEXT("\xc0\x80")));
}

Test(text, the_nearest_name_is_suggested_if_it_is_near) {
    cr_assert(suggests("POSITION", "Position") && suggests("Postiion", "Position"));
    cr_assert(suggests("Mass", ""));
}

Test(text, a_name_has_no_control_characters) {
    cr_assert(name_check("a name", TEXT("two wörds"), &it.err));
    cr_assert(
        is_refused(name_check("a name", TEXT("a\xc2\x9b"), &it.err), ECSD_BAD_REQUEST, "control"));
}
