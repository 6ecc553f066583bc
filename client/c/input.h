// Reads a message piece by piece, waiting for bytes as it needs them, so that a column can go from
// the socket to its array and a large result need never be in memory whole. A function that returns
// false has broken the connection.
#ifndef ECSD_CLIENT_INPUT_H
#define ECSD_CLIENT_INPUT_H

#include "client/c/state.h"

typedef enum Header {
    HEADER_UINT,
    HEADER_LIST,
    HEADER_MAP,
    HEADER_BIN,
} Header;

// Reads an unsigned integer, or the length that starts a list, a map or a bin.
bool input_header(EcsdClient *client, Header header, uint64_t *number);

// Consumes the next value if it is nil.
bool input_nil(EcsdClient *client, bool *was_nil);

// Unpacks the next value, or passes over it if `value` is NULL. Its texts and bins die at the next
// read, and its lists and maps when the zone is cleared.
bool input_value(EcsdClient *client, EcsdValue *value);

// Unpacks the next value into `zone`, bytes and all, so that it outlives later reads.
bool input_lasting_value(EcsdClient *client, msgpack_zone *zone, EcsdValue *value);

// Reads a bin of exactly `size` bytes to `target`.
bool input_bin(EcsdClient *client, void *target, size_t size);

// A bin lies wherever its message put it, so one that is misaligned is copied to the zone. NULL,
// with the error set, if there is no memory for that.
const void *input_align(EcsdClient *client, const EcsdValue *bin, size_t alignment);

#endif
