#include "client/c/request.h"
#include "tests/client/fixture.h"

SUITE(query);

enum {
    ROWS = 200000
};

static EcsdEntity spawned[ROWS], ids[ROWS];
static float positions[3 * ROWS];

static bool counts_up(const float *values, size_t first_row, size_t rows) {
    for (size_t i = 0; i < 3 * rows; i++) {
        if (values[i] != (float)(3 * first_row + i)) {
            return false;
        }
    }
    return true;
}

static EcsdRead reading_positions(void) {
    static EcsdArray array = {"position", ECSD_FLOAT32, 3, positions, NULL};
    return (EcsdRead){.arrays = &array, .array_count = 1, .ids = ids, .capacity = ROWS};
}

Test(query, read_fills_arrays_across_slices) {
    spawn_counting("Position, Health", ROWS, spawned);
    EcsdRead read = reading_positions();
    must(ecsd_read(client, ecsd_matching("Position"), &read));
    cr_assert(read.found.count == ROWS && read.found.tick == 1);
    cr_assert(counts_up(positions, 0, ROWS) && memcmp(ids, spawned, sizeof ids) == 0);

    read.offset = 5000;
    read.limit = 9;
    must(ecsd_read(client, ecsd_matching("Position"), &read));
    cr_assert(read.found.count == 9 && counts_up(positions, 5000, 9) && ids[0] == spawned[5000]);

    must(ecsd_read(client, ecsd_matching("Position, Frozen"), &read) && read.found.count == 0);
}

Test(query, read_refuses_arrays_that_do_not_fit_and_writes_nothing) {
    spawn_counting("Position", ROWS, NULL);
    EcsdRead read = reading_positions();
    read.capacity = ROWS - 1;
    must_fail(ecsd_read(client, ecsd_matching("Position"), &read), ECSD_LIMIT, "200000 rows");
    cr_assert_eq(read.found.count, ROWS);

    read.capacity = ROWS;
    read.arrays = &(EcsdArray){"position", ECSD_INT32, 3, positions, NULL};
    must_fail(ecsd_read(client, ecsd_matching("Position"), &read), ECSD_BAD_VALUE, "as 3 int32");
    read.arrays = &(EcsdArray){"position", ECSD_FLOAT32, 2, positions, NULL};
    must_fail(ecsd_read(client, ecsd_matching("Position"), &read), ECSD_BAD_VALUE, "has 3 float32");
    read.arrays = &(EcsdArray){"text", ECSD_STR, 1, positions, NULL};
    must_fail(ecsd_read(client, ecsd_matching("Label"), &read), ECSD_BAD_VALUE, "ecsd_slice_list");
    cr_assert(positions[1] == 0 && ids[0] == 0);
    must(ecsd_update(client, 1, NULL));
}

Test(query, read_marks_rows_that_lack_an_optional_field) {
    spawn_counting("Position", 2, NULL);
    spawn_counting("Position, Health", 1, NULL);
    int32_t hp[3] = {-1, -1, -1};
    bool present[3] = {true, true, false};
    EcsdArray arrays[] = {{"hp", ECSD_INT32, 1, hp, present},
                          {"position", ECSD_FLOAT32, 3, positions, NULL}};
    EcsdRead read = {.arrays = arrays, .array_count = 2, .capacity = 3};
    must(ecsd_read(client, ecsd_matching("Position, ?Health"), &read));
    cr_assert(hp[0] == 0 && hp[1] == 0 && hp[2] == 100 && counts_up(positions, 0, 2));
    cr_assert(!present[0] && !present[1] && present[2]);
}

Test(query, rows_are_written_back_only_within_their_epoch) {
    spawn_counting("Position", 2, spawned);
    EcsdRead read = reading_positions();
    must(ecsd_read(client, ecsd_matching("Position"), &read));
    positions[3] = -1;
    EcsdValues values = ecsd_each("position", ECSD_FLOAT32, positions, 6);
    must(ecsd_set_rows(client, "Position", read.found.epoch, &values, 1));
    must(ecsd_read(client, ecsd_one(spawned[1]), &read) && positions[0] == -1);
    spawn_counting("Position, Frozen", 1, NULL);
    must_fail(ecsd_set_rows(client, "Position, !Frozen", read.found.epoch, &values, 1),
              ECSD_STALE_EPOCH, "epoch");
}

Test(query, a_results_own_bytes_are_copied_when_they_are_sent_back) {
    spawn_counting("Position", 10000, NULL);
    const EcsdValue *result =
        ecsd_call_json(client, "query", "{\"world\": \"test\", \"match\": {}}");
    const EcsdValue *first = ecsd_at(ecsd_get(result, "slices"), 0);
    const EcsdValue *packed = ecsd_get(first, "ids");
    EcsdSlice slice;
    EcsdRequest *request = ecsd_world_request(client, "despawn", NULL);
    ecsd_put_bytes(request, "entities", ecsd_bytes(packed), ecsd_size(packed));
    must(ecsd_slice_view(client, first, NULL, &slice) && slice.count >= 4096);
    ecsd_put_bytes(request, "again", slice.ids, ecsd_size(packed));
    cr_assert_eq(request->loan_count, 0);
}

static bool check_slice(void *rows_seen, const EcsdSlice *slice) {
    size_t first = *(size_t *)rows_seen;
    const float *values = ecsd_slice_column(slice, "Position.position", ECSD_FLOAT32, 3);
    cr_assert(values && counts_up(values, first, slice->count));
    cr_assert_eq(slice->ids[slice->count - 1], spawned[first + slice->count - 1]);
    *(size_t *)rows_seen += slice->count;
    return true;
}

static bool misread_slice(void *visits, const EcsdSlice *slice) {
    ++*(size_t *)visits;
    return ecsd_slice_column(slice, "Position.position", ECSD_INT32, 3) != NULL;
}

Test(query, scan_gives_aligned_typed_slices_and_may_stop) {
    spawn_counting("Position", ROWS, spawned);
    size_t seen = 0;
    EcsdScan scan = {.callback = check_slice, .context = &seen};
    must(ecsd_scan(client, ecsd_matching("Position"), &scan));
    cr_assert(seen == ROWS && scan.found.count == ROWS);

    seen = 0;
    scan.callback = misread_slice;
    must_fail(ecsd_scan(client, ecsd_matching("Position"), &scan), ECSD_BAD_VALUE, "float32");
    cr_assert_eq(seen, 1);
    must(ecsd_update(client, 1, NULL));
}

static bool check_labels(void *matched, const EcsdSlice *slice) {
    *(bool *)matched = ecsd_text_is(ecsd_at(ecsd_slice_list(slice, "text"), 1), "same") &&
                       !ecsd_slice_column(slice, "hp", ECSD_INT32, 1);
    return true;
}

Test(query, scan_gives_text_as_a_list_and_an_absent_column_as_null) {
    EcsdValues label = ecsd_same("text", ECSD_STR, &(const char *){"same"}, 1);
    must(ecsd_spawn(client, "Label", 2, &label, 1, NULL) && ecsd_update(client, 1, NULL));
    bool matched = false;
    EcsdScan scan = {(const char *[]){"text", "hp"}, 2, .callback = check_labels, &matched};
    must(ecsd_scan(client, ecsd_matching("Label, ?Health"), &scan) && matched);
}

static void check_streamed(void *rows_seen, const char *name, const EcsdValue *contents) {
    EcsdSlice slice;
    cr_assert_str_eq(name, "slice");
    must(ecsd_slice_view(client, contents, NULL, &slice));
    check_slice(rows_seen, &slice);
}

Test(query, streamed_slices_come_as_notifications) {
    spawn_counting("Position", ROWS, spawned);
    size_t seen = 0;
    ecsd_on_notification(client, check_streamed, &seen);
    const EcsdValue *result = ecsd_call_json(
        client, "query", "{\"world\": \"test\", \"match\": \"Position\", \"stream\": true}");
    cr_assert(seen == ROWS && ecsd_uint(ecsd_get(result, "count")) == ROWS);
}
