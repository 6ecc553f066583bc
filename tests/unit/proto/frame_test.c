#include "proto/frame.h"
#include "tests/support/fixture.h"

FIXTURE_SUITE(frame);

static FrameScanner scanner;

static FrameStatus scan(Text bytes) {
    frame_scanner_reset(&scanner);
    return frame_scan(&scanner, bytes.data, bytes.size, &(FrameLimits){1000, 100});
}

Test(frame, ends_at_its_last_byte_however_the_bytes_arrive) {
    // Every width of header: integers, floats, text, bins, extensions, lists and maps.
    Text frame = TEXT("\xdc\x00\x10\xc0\xc3\xff\xcc\x01\xd1\x00\x01\xca\0\0\0\0\xcf\0\0\0\0\0\0\0\0"
                      "\xa1x\xd9\x01x\xc5\x00\x01x\xdb\0\0\0\x01x\xd4\x01x\xc7\x02\x01xy"
                      "\x81\x01\x90\xdf\0\0\0\0\xdd\0\0\0\x01\x01");
    cr_assert_eq(scan((Text){frame.data, 0}), FRAME_PARTIAL);

    for (size_t available = 1; available <= frame.size; available++) {
        char *arrived = g_memdup2(frame.data, available);
        FrameStatus status = frame_scan(&scanner, arrived, available, &(FrameLimits){1000, 100});
        cr_assert_eq(status, available < frame.size ? FRAME_PARTIAL : FRAME_COMPLETE);
        cr_assert(scanner.bytes <= frame.size);
        g_free(arrived);
    }
    cr_assert_eq(scanner.bytes, frame.size);
}

Test(frame, leaves_the_next_frame_alone) {
    cr_assert_eq(scan(TEXT("\x92\x01\x02\xc1")), FRAME_COMPLETE);
    cr_assert_eq(scanner.bytes, 3);
}

Test(frame, is_an_array_of_messagepack) {
    cr_assert_eq(scan(TEXT("POST /")), FRAME_MALFORMED);
    cr_assert_eq(scan(TEXT("\x91\xc1")), FRAME_MALFORMED);
}

Test(frame, breaks_a_limit_as_soon_as_a_header_does) {
    cr_assert_eq(scan(TEXT("\xdd\xff\xff\xff\xff")), FRAME_TOO_MANY_VALUES);
    cr_assert_eq(scan(TEXT("\x91\xde\x00\x33")), FRAME_TOO_MANY_VALUES);
    cr_assert_eq(scan(TEXT("\x91\xc5\x03\xe5")), FRAME_TOO_LARGE);
    cr_assert_eq(scan(TEXT("\x91\xc5\x03\xe4")), FRAME_PARTIAL);
}

Test(frame, nests_as_deep_as_msgpack_c_can_unpack) {
    char lists[FRAME_MAX_DEPTH + 2] = {0};
    memset(lists, 0x91, FRAME_MAX_DEPTH + 1);

    cr_assert_eq(scan((Text){lists + 1, sizeof lists - 1}), FRAME_COMPLETE);
    cr_assert_eq(scan((Text){lists, sizeof lists}), FRAME_TOO_DEEP);
}
