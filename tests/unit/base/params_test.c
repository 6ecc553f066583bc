#include "server/base/params.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(params);

typedef struct Args {
    Text name;
    Integer count;
    const Message *extra;
} Args;

static const Params DECLARED = PARAMS(PARAM(Args, name, PARAM_TEXT, REQUIRED, ""),
                                      PARAM(Args, count, PARAM_INTEGER, OPTIONAL, ""),
                                      PARAM(Args, extra, PARAM_ANY, OPTIONAL, ""));
static Args args;

static bool decode(const char *json) {
    args = (Args){0};
    return params_decode_message(&DECLARED, parsed(json), "a thing", &args, &it.err);
}

Test(params, fill_in_their_members_in_any_order) {
    cr_assert(decode("{'count': 0, 'name': 'x'}"));
    cr_assert(args.count.given && text_equal(args.name, TEXT("x")) && args.extra == NULL);
}

Test(params, nil_means_not_given_unless_any_value_will_do) {
    cr_assert(decode("{'name': 'x', 'count': null, 'extra': null}"));
    cr_assert(!args.count.given && args.extra != NULL);
}

Test(params, a_missing_unknown_or_mistyped_one_is_named) {
    cr_assert(is_refused(decode("{}"), ECSD_BAD_REQUEST, "'name'"));
    cr_assert(is_refused(decode("{'name': null}"), ECSD_BAD_REQUEST, "'name'"));
    cr_assert(is_refused(decode("{'name': 'x', 'cuont': 1}"), ECSD_BAD_REQUEST, "mean 'count'"));
    cr_assert(is_refused(decode("{'name': 'x', 'count': 'two'}"), ECSD_BAD_REQUEST, "'two'"));
    cr_assert(is_refused(decode("7"), ECSD_BAD_REQUEST, "a thing"));
}
