#include "server/store/value.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(value);

static const void *data;

static const Field *grid(void) {
    define("[{'name': 'Grid', 'fields': [{'name': 'cells', 'dtype': 'int8', 'shape': [2, 2]}]}]");
    return field_named("cells");
}

Test(value, a_column_broadcasts_each_entitys_value_on_its_own) {
    cr_assert(value_decode_column(&it.arena, grid(), parsed("[1, [2, 3], [[4], [5]]]"), 3, &data,
                                  &it.err));
    cr_assert_arr_eq(data, ((int8_t[]){1, 1, 1, 1, 2, 3, 2, 3, 4, 4, 5, 5}), 12);
}

Test(value, a_bad_one_is_named_by_field_and_index) {
    bool decoded = value_decode_column(&it.arena, grid(), parsed("[1, 128]"), 2, &data, &it.err);

    cr_assert(is_refused(decoded, ECSD_BAD_VALUE, "Grid.cells (int8[2, 2]): at index 1, 128"));
}

Test(value, packs_as_nested_lists_within_the_promised_size) {
    const Field *field = grid();
    const int8_t cells[] = {1, -128, 3, 127};
    Writer writer = writer_new();

    value_pack(&writer, field->dtype, &field->shape, cells);

    cr_assert(message_encodings_equal(writer_text(&writer), encoded("[[1, -128], [3, 127]]")));
    cr_assert(writer_text(&writer).size <= value_packed_bytes(field, cells));
    writer_free(&writer);
}
