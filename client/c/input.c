#include "client/c/input.h"

#include <string.h>

#include "client/c/socket.h"
#include "proto/frame.h"

enum {
    NIL = 0xc0,
    FIRST_BYTES = 64 << 10,
    // A buffer that one message made larger than this is given back.
    KEPT_BYTES = 4 << 20,
    // The rest of a bin goes straight to its target if it is at least this long. The same read
    // takes in a little more: enough for the next header, but not much of the next column.
    DIRECT_BYTES = 8 << 10,
    LOOK_AHEAD_BYTES = 256,
};

// MessagePack has a run of type bytes that hold a small number themselves, and a run that says how
// many bytes hold it, doubling each time.
typedef struct Encoding {
    uint8_t first_small, small_count;
    uint8_t first_sized, sized_count, least_bytes;
    const char *mismatch;
} Encoding;

static const Encoding ENCODINGS[] = {
    [HEADER_UINT] = {0x00, 128, 0xcc, 4, 1, "something else in place of an integer"},
    [HEADER_LIST] = {0x90, 16, 0xdc, 2, 2, "something else in place of a list"},
    [HEADER_MAP] = {0x80, 16, 0xde, 2, 2, "something else in place of a map"},
    [HEADER_BIN] = {0x00, 0, 0xc4, 3, 1, "something else in place of a bin"},
};

// The buffer grows with what has arrived, never with what a header claims.
static bool make_room(EcsdClient *client) {
    Input *in = &client->input;
    if (in->start > 0) {
        memmove(in->bytes, in->bytes + in->start, in->end - in->start);
        in->end -= in->start;
        in->start = 0;
    }
    size_t capacity = in->capacity;
    if (in->end == 0 && (capacity == 0 || capacity > KEPT_BYTES)) {
        capacity = FIRST_BYTES;
    } else if (in->end == capacity) {
        capacity *= 2;
    }
    if (capacity != in->capacity) {
        char *bytes = realloc(in->bytes, capacity);
        if (!bytes) {
            return client_break(client, "out of memory for a reply of over %zu bytes", in->end);
        }
        in->bytes = bytes;
        in->capacity = capacity;
    }
    return true;
}

__attribute__((noinline)) static bool receive_more(EcsdClient *client) {
    Input *in = &client->input;
    if (!make_room(client)) {
        return false;
    }
    struct iovec room = {in->bytes + in->end, in->capacity - in->end};
    size_t received = socket_receive(client, &room, 1);
    in->end += received;
    return received > 0;
}

static inline bool need(EcsdClient *client, size_t size) {
    while (client->input.end - client->input.start < size) {
        if (!receive_more(client)) {
            return false;
        }
    }
    return true;
}

bool input_header(EcsdClient *client, Header header, uint64_t *number) {
    Input *in = &client->input;
    const Encoding *encoding = &ENCODINGS[header];
    *number = 0;
    if (!need(client, 1)) {
        return false;
    }
    uint8_t type = (uint8_t)in->bytes[in->start++];
    uint8_t small = (uint8_t)(type - encoding->first_small);
    if (small < encoding->small_count) {
        *number = small;
        return true;
    }
    uint8_t doublings = (uint8_t)(type - encoding->first_sized);
    if (doublings >= encoding->sized_count) {
        return client_reject(client, encoding->mismatch);
    }
    size_t size = (size_t)encoding->least_bytes << doublings;
    if (!need(client, size)) {
        return false;
    }
    const uint8_t *bytes = (const uint8_t *)in->bytes + in->start;
    uint64_t big_endian = 0;
    for (size_t i = 0; i < size; i++) {
        big_endian = big_endian << 8 | bytes[i];
    }
    in->start += size;
    *number = big_endian;
    return true;
}

bool input_nil(EcsdClient *client, bool *was_nil) {
    Input *in = &client->input;
    bool arrived = need(client, 1);
    *was_nil = arrived && (uint8_t)in->bytes[in->start] == NIL;
    in->start += *was_nil;
    return arrived;
}

// Waits for the whole of the next value and consumes it. Returns its bytes, or NULL.
static const char *take_value(EcsdClient *client, size_t *size) {
    static const FrameLimits NO_LIMITS = {UINT64_MAX, UINT64_MAX};
    Input *in = &client->input;
    FrameScanner scanner;
    frame_scanner_reset(&scanner);
    FrameStatus status;
    while ((status = frame_scan_value(&scanner, in->bytes + in->start, in->end - in->start,
                                      &NO_LIMITS)) == FRAME_PARTIAL) {
        if (!receive_more(client)) {
            return NULL;
        }
    }
    if (status != FRAME_COMPLETE) {
        client_reject(client, status == FRAME_TOO_DEEP ? "a value that is nested too deeply"
                                                       : "bytes that are not MessagePack");
        return NULL;
    }
    *size = scanner.bytes;
    in->start += *size;
    return in->bytes + in->start - *size;
}

static bool unpack(EcsdClient *client, const char *bytes, size_t size, msgpack_zone *zone,
                   EcsdValue *value) {
    return (bytes && msgpack_unpack(bytes, size, NULL, zone, value) == MSGPACK_UNPACK_SUCCESS) ||
           client_break(client, "out of memory for a reply of %zu bytes", size);
}

bool input_value(EcsdClient *client, EcsdValue *value) {
    size_t size;
    const char *bytes = take_value(client, &size);
    return bytes && (!value || unpack(client, bytes, size, client->input.zone, value));
}

bool input_lasting_value(EcsdClient *client, msgpack_zone *zone, EcsdValue *value) {
    size_t size;
    const char *bytes = take_value(client, &size);
    if (!bytes) {
        return false;
    }
    char *copy = msgpack_zone_malloc(zone, size);
    return unpack(client, copy ? memcpy(copy, bytes, size) : NULL, size, zone, value);
}

bool input_bin(EcsdClient *client, void *target, size_t size) {
    Input *in = &client->input;
    uint64_t declared;
    if (!input_header(client, HEADER_BIN, &declared)) {
        return false;
    }
    if (declared != size) {
        return client_reject(client, "a column of the wrong length");
    }
    for (char *at = target; size > 0;) {
        size_t taken = in->end - in->start;
        if (taken > 0) {
            taken = taken < size ? taken : size;
            memcpy(at, in->bytes + in->start, taken);
            in->start += taken;
        } else if (size >= DIRECT_BYTES) {
            struct iovec parts[] = {{at, size}, {in->bytes, LOOK_AHEAD_BYTES}};
            size_t received = socket_receive(client, parts, 2);
            if (received == 0) {
                return false;
            }
            taken = received < size ? received : size;
            in->start = 0;
            in->end = received - taken;
        } else if (!receive_more(client)) {
            return false;
        }
        at += taken;
        size -= taken;
    }
    return true;
}

const void *input_align(EcsdClient *client, const EcsdValue *bin, size_t alignment) {
    if ((uintptr_t)ecsd_bytes(bin) % alignment == 0) {
        return ecsd_bytes(bin);
    }
    char *copy = msgpack_zone_malloc_no_align(client->input.zone, ecsd_size(bin) + alignment);
    if (!copy) {
        client_fail(client, ECSD_LIMIT, "out of memory for a column");
        return NULL;
    }
    client->input.zone_has_columns = true;
    return memcpy(copy + -(uintptr_t)copy % alignment, ecsd_bytes(bin), ecsd_size(bin));
}
