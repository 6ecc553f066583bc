// A frame is one top-level MessagePack value. msgpack-c allocates for whatever length a container
// declares and cannot resume, so every frame is first delimited by this scanner, which allocates
// nothing, looks at each header once however the bytes arrive, and enforces the limits.
#ifndef ECSD_PROTO_FRAME_H
#define ECSD_PROTO_FRAME_H

#include <stddef.h>
#include <stdint.h>

// msgpack-c unpacks no deeper than this.
#define FRAME_MAX_DEPTH 32

typedef struct FrameLimits {
    uint64_t bytes;
    uint64_t values; // in all containers together; a map entry is two
} FrameLimits;

typedef enum FrameStatus {
    FRAME_COMPLETE,
    FRAME_PARTIAL,
    FRAME_MALFORMED, // not MessagePack, or not an array
    FRAME_TOO_LARGE,
    FRAME_TOO_MANY_VALUES,
    FRAME_TOO_DEEP,
} FrameStatus;

typedef struct FrameScanner {
    uint64_t bytes;  // the frame's size once complete; until then, the least that it can be
    uint64_t values; // declared so far
    uint32_t depth;
    uint64_t unread[FRAME_MAX_DEPTH + 1]; // values still to come at each open level
} FrameScanner;

// Readies the scanner for a new frame.
static inline void frame_scanner_reset(FrameScanner *scanner) {
    scanner->bytes = 0;
    scanner->values = 0;
    scanner->depth = 0;
    scanner->unread[0] = 1;
}

// Continues the scan. `frame` is the frame's first byte and `available` counts all that has arrived
// from there; the buffer may move between calls. A limit is reported as soon as a header breaks it.
FrameStatus frame_scan(FrameScanner *scanner, const void *frame, size_t available,
                       const FrameLimits *limits);

// The same for a value of any type, such as one part of a frame.
FrameStatus frame_scan_value(FrameScanner *scanner, const void *value, size_t available,
                             const FrameLimits *limits);

#endif
