#include "proto/frame.h"

#include <stdbool.h>

// What follows a type byte from 0xc0 to 0xdf.
typedef struct Format {
    uint8_t length_bytes; // a big-endian length
    uint8_t fixed_bytes;  // then this many bytes, whatever the length
    uint8_t values_each;  // the length counts bytes (0), values (1) or pairs of values (2)
} Format;

enum {
    FIXMAP = 0x80,
    FIXARRAY = 0x90,
    FIXSTR = 0xa0,
    FIRST_FORMAT = 0xc0,
    NEVER_USED = 0xc1,
    ARRAY16 = 0xdc,
    ARRAY32 = 0xdd,
    NEGATIVE_FIXINT = 0xe0,
};

static const Format FORMATS[NEGATIVE_FIXINT - FIRST_FORMAT] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             // nil, never used, false, true
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        // bin
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        // ext
    {0, 4, 0}, {0, 8, 0},                                   // float
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             // uint
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             // int
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, // fixext
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        // str
    {2, 0, 1}, {4, 0, 1},                                   // array
    {2, 0, 2}, {4, 0, 2},                                   // map
};

static bool starts_array(uint8_t type) {
    return (type >= FIXARRAY && type < FIXSTR) || type == ARRAY16 || type == ARRAY32;
}

FrameStatus frame_scan(FrameScanner *scanner, const void *frame, size_t available,
                       const FrameLimits *limits) {
    if (available > 0 && !starts_array(*(const uint8_t *)frame)) {
        return FRAME_MALFORMED;
    }
    return frame_scan_value(scanner, frame, available, limits);
}

FrameStatus frame_scan_value(FrameScanner *scanner, const void *value, size_t available,
                             const FrameLimits *limits) {
    const uint8_t *data = value;
    uint64_t at = scanner->bytes;
    uint32_t depth = scanner->depth;
    uint64_t unread = scanner->unread[depth];
    while (unread > 0 && at < available) {
        uint8_t type = data[at];
        uint64_t children = 0;
        bool container = false;
        if (type >= FIXSTR && type < FIRST_FORMAT) {
            at += 1U + (type - FIXSTR);
        } else if (type < FIXMAP || type >= NEGATIVE_FIXINT) {
            at++;
        } else if (type < FIXSTR) {
            container = true;
            children = type < FIXARRAY ? 2U * (type - FIXMAP) : (unsigned)(type - FIXARRAY);
            at++;
        } else if (type == NEVER_USED) {
            return FRAME_MALFORMED;
        } else {
            Format format = FORMATS[type - FIRST_FORMAT];
            if (available - at <= format.length_bytes) {
                break;
            }
            uint64_t length = 0;
            for (unsigned i = 1; i <= format.length_bytes; i++) {
                length = length << 8 | data[at + i];
            }
            container = format.values_each > 0;
            children = length * format.values_each;
            at += 1U + format.length_bytes + format.fixed_bytes + (container ? 0 : length);
        }
        unread--;
        if (container) {
            scanner->values += children;
            if (scanner->values > limits->values) {
                return FRAME_TOO_MANY_VALUES;
            }
            if (depth == FRAME_MAX_DEPTH) {
                return FRAME_TOO_DEEP;
            }
            scanner->unread[depth++] = unread;
            unread = children;
        }
        while (unread == 0 && depth > 0) {
            unread = scanner->unread[--depth];
        }
    }
    scanner->bytes = at;
    scanner->depth = depth;
    scanner->unread[depth] = unread;
    if (at > limits->bytes) {
        return FRAME_TOO_LARGE;
    }
    return unread == 0 && at <= available ? FRAME_COMPLETE : FRAME_PARTIAL;
}
